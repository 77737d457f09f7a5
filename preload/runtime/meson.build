recorder_sources += files(
  'ending.c',
  'exit_table.c',
  'fork_copy.c',
  'inheritance.c',
  'reserve.c',
  'runtime.c',
  'thread_exit.c',
)
