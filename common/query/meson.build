# The traced process needs these for its first screen.
common_sources += files(
  'call.c',
  'dimensions.c',
  'figures.c',
  'findings/allocator.c',
  'findings/contended_lock.c',
  'findings/cpu.c',
  'findings/deadlock.c',
  'findings/error_storm.c',
  'findings/finding.c',
  'findings/findings.c',
  'findings/heap.c',
  'findings/slow_call.c',
  'findings/small_io.c',
  'findings/stuck.c',
  'heap/holdings.c',
  'names.c',
  'phrase.c',
  'read/alike/alike.c',
  'read/calls.c',
  'read/cost/overhead.c',
  'read/cost/savings.c',
  'read/cpu/code.c',
  'read/cpu/samples.c',
  'read/decode.c',
  'read/decoded/nodes.c',
  'read/decoded/once.c',
  'read/decoded/places.c',
  'read/engine.c',
  'read/events.c',
  'read/gaps.c',
  'read/heap/owners.c',
  'read/light/blocks.c',
  'read/light/sums.c',
  'read/lineage.c',
  'read/open_frames.c',
  'read/pauses.c',
  'read/processes.c',
  'read/ranks.c',
  'read/readers.c',
  'read/salvage.c',
  'read/slowest.c',
  'read/threads.c',
  'read/unfinished.c',
  'recent_rows.c',
  'report.c',
  'rows.c',
  'symbol_table.c',
  'table.c',
  'user_frame.c',
)

subdir('overview')
subdir('time')

# Only the command needs these.
command_query_sources = files(
  'columns.c',
  'where.c',
  'kinds.c',
)
subdir('answer')
subdir('compare')
