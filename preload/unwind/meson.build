unwind_sources = files(
  'cursor.c',
  'expression.c',
  'learn.c',
  'memory.c',
  'moved_code.c',
  'row.c',
  'rule.c',
  'table.c',
  'unloading.c',
  'walk.c',
)
