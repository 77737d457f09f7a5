# The library compiles these again, with its own flags.
common_sources = files(
  'catalog.c',
  'demangle.c',
  'function_rule.c',
  'nearest.c',
  'pattern.c',
  'quantity.c',
  'rank.c',
  'settings.c',
  'store.c',
  'store_claim.c',
  'store_file.c',
  'store_path.c',
  'summary.c',
  'text.c',
  'query/decode.c',
  'query/events.c',
  'query/figures.c',
  'query/findings.c',
  'query/gaps.c',
  'query/names.c',
  'query/phrase.c',
  'query/pool.c',
  'query/ranks.c',
  'query/reader.c',
  'query/report.c',
  'query/salvage.c',
  'query/slowest.c',
  'query/survey.c',
  'query/symbol_table.c',
  'query/table.c',
  'query/tally.c',
  'query/unfinished.c',
  'screen/annotations.c',
  'screen/grid.c',
  'screen/ranks.c',
  'screen/screen.c',
  'screen/sections.c',
)

# For its demanglers, which allocate nothing.
libiberty = cc.find_library('iberty', static: true)

common_dep = declare_dependency(
  include_directories: root,
  dependencies: libiberty,
  link_with: static_library('common', common_sources, 'kernel_libc.c',
    include_directories: root))
