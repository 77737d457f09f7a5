recorder_sources += files(
  'function_marks.c',
  'ownership.c',
  'shared_marks.c',
  'shortcut.c',
  'steps.c',
  'through.c',
)
