wrap_sources += files(
  'allocator.c',
  'anonymous.c',
)
