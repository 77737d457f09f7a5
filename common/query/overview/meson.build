common_sources += files(
  'beneath.c',
  'crews.c',
  'ledger.c',
  'queueing.c',
)
