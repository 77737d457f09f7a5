common_sources += files(
  'demangle.c',
  'filter_walk.c',
  'image.c',
  'pool.c',
  'quantity.c',
  'sandbox.c',
  'text.c',
)
