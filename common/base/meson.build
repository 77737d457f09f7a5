common_sources += files(
  'demangle.c',
  'filter_walk.c',
  'image.c',
  'pool.c',
  'quantity.c',
  'recycler.c',
  'sandbox.c',
  'text.c',
)
