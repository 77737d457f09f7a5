common_sources += files(
  'demangle.c',
  'image.c',
  'pool.c',
  'quantity.c',
  'sandbox.c',
  'text.c',
)
