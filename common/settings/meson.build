common_sources += files(
  'nearest.c',
  'pattern.c',
  'rank.c',
  'settings.c',
  'wrapper_names.c',
)
