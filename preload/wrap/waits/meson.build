wrap_sources += files(
  'contention.c',
  'file_lock.c',
  'futex.c',
  'gil.c',
  'relock.c',
)
