cli_sources = files(
  'cmd/command.c',
  'cmd/list.c',
  'cmd/report.c',
  'model/binary.c',
  'model/folder.c',
  'model/heap_pool.c',
  'model/model.c',
  'model/profile_file.c',
  'model/seal.c',
  'model/symbols.c',
  'output/columns.c',
  'output/csv.c',
  'output/json.c',
  'output/table.c',
  'output/tree.c',
  'cmd/list_program.c',
  'model/linkage.c',
  'term/colour.c',
  'term/message.c',
  'term/progress.c',
)

cli_dependencies = [
  common_dep,
  dependency('json-c'),
  dependency('libdw'),
  dependency('libelf'),
  dependency('zlib'),
  dependency('libelf'),
]

cprof = executable('cprof', 'main.c', cli_sources,
  dependencies: cli_dependencies,
  install: true)
