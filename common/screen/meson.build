common_sources += files(
  'annotations.c',
  'grid.c',
  'ranks.c',
  'screen.c',
  'sections.c',
)
