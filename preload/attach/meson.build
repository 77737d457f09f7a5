wrap_sources += files(
  'entry.c',
  'old_threads.c',
  'renewal.c',
)
