recorder_sources += files(
  'conditions.c',
  'relay.c',
  'ring_wait.c',
  'sampler.c',
  'samples.c',
  'signal_stack.c',
  'timer_signal.c',
)
