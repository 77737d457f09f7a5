cli_sources += files(
  'extents.c',
  'imports.c',
  'inlines.c',
  'outline.c',
  'perf_map.c',
  'perf_map_file.c',
  'symbol_index.c',
)
