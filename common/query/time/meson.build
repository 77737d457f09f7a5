common_sources += files(
  '../findings/stall.c',
  '../read/history/dated_calls.c',
  '../read/history/pieces.c',
  '../read/history/silences.c',
  '../read/history/stalls.c',
  'span.c',
)
