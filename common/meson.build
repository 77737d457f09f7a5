# The library compiles these again, with its own flags.
common_sources = files(
  'catalog.c',
  'demangle.c',
  'pattern.c',
  'quantity.c',
  'rank.c',
  'settings.c',
  'store.c',
  'store_claim.c',
  'store_file.c',
  'store_path.c',
  'text.c',
)

# For its demanglers, which allocate nothing.
libiberty = cc.find_library('iberty', static: true)

common_dep = declare_dependency(
  include_directories: root,
  dependencies: libiberty,
  link_with: static_library('common', common_sources, 'kernel_libc.c',
    include_directories: root))
