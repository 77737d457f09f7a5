recorder_sources += files(
  'block_counts.c',
  'blocks.c',
  'heap.c',
  'mappings.c',
  'operators.c',
  'owners.c',
  'resident.c',
  'sampling.c',
)
