recorder_sources += files(
  'bare_child.c',
  'check_time.c',
  'descriptor_turns.c',
  'end_key.c',
  'lane.c',
  'lane_pool.c',
  'open_guard.c',
  'own_faults.c',
  'readable.c',
  'thread.c',
  'throttling.c',
  'totals.c',
)
