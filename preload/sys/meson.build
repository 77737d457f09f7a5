recorder_sources += files(
  'arena.c',
  'confine.c',
  'elf.c',
  'environment.c',
  'file.c',
  'side_stack.c',
)
