recorder_sources += files(
  'attribute.c',
  'caller.c',
  'code.c',
  'interpreter.c',
  'layout.c',
  'lines.c',
  'lives.c',
  'merge.c',
  'native.c',
  'peek.c',
  'thread_name.c',
  'trails.c',
)
