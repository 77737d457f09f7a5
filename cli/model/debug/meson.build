cli_sources += files(
  'extents.c',
  'inlines.c',
  'outline.c',
)
