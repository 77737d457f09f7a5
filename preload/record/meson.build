recorder_sources += files(
  'calibrate.c',
  'duration.c',
  'frames.c',
  'lanes.c',
  'late_subject.c',
  'pausing.c',
  'probe.c',
  'record.c',
  'sampled_timing.c',
  'stacks.c',
  'timeline.c',
)
