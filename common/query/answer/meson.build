command_query_sources += files(
  'choice.c',
  'order.c',
  'packing.c',
  'row_store.c',
)
