wrap_sources = files(
  'at_exit.c',
  'choice.c',
  'clone.c',
  'general.c',
  'keys.c',
  'launch.c',
  'no_heap.c',
  'sanitizer.c',
  'signals.c',
  'syscall.c',
  'threads.c',
  'variadic.c',
  'wrappers.c',
)
subdir('call')
subdir('effects')
subdir('names')
