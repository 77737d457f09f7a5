common_sources += files(
  'catalog.c',
  'function_rule.c',
  'identity.c',
  'outcome.c',
)
