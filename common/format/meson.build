common_sources += files(
  'catalog.c',
  'function_rule.c',
  'identity.c',
  'library_code.c',
  'outcome.c',
)
