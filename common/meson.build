# The library compiles these again, with its own flags.
common_sources = []
foreach layer : ['base', 'format', 'settings', 'store', 'query', 'screen']
  subdir(layer)
endforeach

# For its demanglers, which allocate nothing.
libiberty = cc.find_library('iberty', static: true)

common_dep = declare_dependency(
  include_directories: root,
  dependencies: libiberty,
  link_with: static_library('common', common_sources, command_query_sources, 'base/kernel_libc.c',
    include_directories: root))
