wrap_sources += files(
  'absolute.c',
  'descriptor_lookup.c',
  'descriptors.c',
  'name.c',
  'paths.c',
  'recheck_budget.c',
  'record_locks.c',
  'sockets.c',
)
