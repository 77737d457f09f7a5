# The library compiles these again, with its own flags.
common_sources = files(
  'catalog.c',
  'demangle.c',
  'function_rule.c',
  'image.c',
  'identity.c',
  'nearest.c',
  'outlets.c',
  'pattern.c',
  'quantity.c',
  'rank.c',
  'sandbox.c',
  'settings.c',
  'store.c',
  'store_claim.c',
  'store_disk.c',
  'store_file.c',
  'store_live.c',
  'store_path.c',
  'store_room.c',
  'store_staging.c',
  'store_tidy.c',
  'summary.c',
  'text.c',
)
subdir('query')
subdir('screen')

# For its demanglers, which allocate nothing.
libiberty = cc.find_library('iberty', static: true)

common_dep = declare_dependency(
  include_directories: root,
  dependencies: libiberty,
  link_with: static_library('common', common_sources, command_query_sources, 'kernel_libc.c',
    include_directories: root))
