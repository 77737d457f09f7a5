command_query_sources += files(
  'doubts.c',
  'renames.c',
  'run_figures.c',
  'spread.c',
  'temporary.c',
)
