recorder_sources += files(
  'budget.c',
  'savings.c',
)
