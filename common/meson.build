# The library compiles these again, with its own flags.
common_sources = []
foreach layer : ['base', 'format', 'settings', 'store', 'query', 'screen']
  subdir(layer)
endforeach

# For its demanglers, which allocate nothing.
libiberty = cc.find_library('iberty', static: true)

# gcc clears a struct of a few hundred bytes, and copies a text known to be short, with a string
# instruction, which is slow to start. The command does that several times for each record and row.
clearing_args = cc.get_supported_arguments('-mstringop-strategy=libcall')

common_dep = declare_dependency(
  include_directories: root,
  dependencies: libiberty,
  link_with: static_library('common', common_sources, command_query_sources, 'base/kernel_libc.c',
    c_args: clearing_args,
    include_directories: root))
