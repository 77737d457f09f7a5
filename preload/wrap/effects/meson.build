wrap_sources += files(
  'fate_effects.c',
  'file_effects.c',
  'fork_handlers.c',
  'host_effects.c',
  'lock_all.c',
  'mapping_calls.c',
  'obstacle.c',
  'process_effects.c',
  'spawn.c',
)
