recorder_sources += files(
  'blocks.c',
  'heap.c',
  'mappings.c',
  'operators.c',
  'owners.c',
  'resident.c',
  'sampling.c',
  'tally.c',
)
