command_query_sources += files(
  'diff.c',
  'doubts.c',
  'gate.c',
  'interval.c',
  'match_keys.c',
  'noise.c',
  'pairs.c',
  'renames.c',
  'run_figures.c',
  'spread.c',
  'temporary.c',
)
