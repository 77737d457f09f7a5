hook_sources += files(
  'advice.c',
  'apply.c',
  'fetch.c',
  'inside.c',
  'jump.c',
  'nearby.c',
  'part.c',
)
