common_sources += files(
  'beneath.c',
  'breakdown.c',
  'queueing.c',
  'worker_pools.c',
)
