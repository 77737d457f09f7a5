common_sources += files(
  'annotations.c',
  'calls.c',
  'first_screen.c',
  'fit.c',
  'grid.c',
  'ranks.c',
  'run.c',
  'screen.c',
  'summary.c',
  'threads.c',
)
