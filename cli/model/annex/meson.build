cli_sources += files(
  'holder.c',
  'view.c',
)
