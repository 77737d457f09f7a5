wrap_sources += files(
  'beneath.c',
  'tables.c',
)
