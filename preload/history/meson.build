recorder_sources += files(
  'cells.c',
  'fold.c',
  'history.c',
  'marks.c',
  'sources.c',
)
