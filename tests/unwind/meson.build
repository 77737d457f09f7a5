# The unwinder by itself, for tests/scenario/test_unwind.py to load into other programs.
shared_module('unwind-check', 'check.c', 'check_stubs.c', unwind_sources, arch_call_sources,
  files('../../preload/sys/apart.c', '../../preload/sys/arena.c', '../../preload/sys/side_stack.c'),
  c_args: preload_args,
  gnu_symbol_visibility: 'hidden',
  include_directories: preload_includes,
  link_args: ['-Wl,-z,now', '-Wl,-z,defs',
              '-Wl,--version-script=' + meson.current_source_dir() / 'exports.map'],
  override_options: preload_options)
