wrap_sources += files(
  'beneath.c',
  'last_flush.c',
  'tables.c',
)
