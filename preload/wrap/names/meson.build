wrap_sources += files(
  'absolute.c',
  'descriptor_lookup.c',
  'descriptor_table.c',
  'descriptors.c',
  'name.c',
  'name_table.c',
  'paths.c',
  'peers.c',
  'recheck_budget.c',
  'record_locks.c',
  'renames.c',
  'sockets.c',
)
