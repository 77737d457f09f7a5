wrap_sources += files(
  'describe.c',
  'locks.c',
  'next.c',
  'result.c',
  'subject.c',
)
