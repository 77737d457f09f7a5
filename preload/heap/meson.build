recorder_sources += files(
  'block_counts.c',
  'block_tree.c',
  'blocks.c',
  'heap.c',
  'mappings.c',
  'operators.c',
  'owners.c',
  'resident.c',
  'sampling.c',
)
