cli_sources = files(
  'cmd/command.c',
  'cmd/list.c',
  'term/colour.c',
  'term/message.c',
  'term/progress.c',
)

cli_dependencies = [
  common_dep,
]

cprof = executable('cprof', 'main.c', cli_sources,
  dependencies: cli_dependencies,
  install: true)
