recorder_sources += files(
  'function_marks.c',
  'ownership.c',
  'steps.c',
  'through.c',
)
