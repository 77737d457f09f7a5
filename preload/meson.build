arch = 'arch' / host_machine.cpu_family()
subdir(arch)
arch_sources += files('arch/stub_tables.S', arch / 'signals.S')
recorder_sources = []
foreach layer : ['sys', 'profile', 'unwind', 'thread', 'python', 'budget', 'through', 'history', 'record', 'cpu', 'heap', 'runtime', 'wrap']
  subdir(layer)
endforeach
subdir('hook')
subdir('annotate')
subdir('attach')

preload_includes = [root, include_directories(arch)]
# Wrappers must be unwindable, call nothing behind our back, and see libc's plain names.
preload_args = arch_args + ['-fasynchronous-unwind-tables', '-fno-plt', '-fno-stack-protector',
                '-fno-tree-vectorize', '-U_FORTIFY_SOURCE', '-U_FILE_OFFSET_BITS', '-ffunction-sections', '-fdata-sections']
# Unoptimised probes would need more stack than a small signal stack has.
preload_options = ['optimization=2', 'b_sanitize=none', 'b_coverage=false']

# CPROF_DISABLE keeps the constructor of cprof.h out of the library itself.
preload_args += '-DCPROF_DISABLE'
preload_args += ['-include', meson.current_source_dir() / 'sys/glibc.h']

# A return stub leaves the vector registers as the caller set them.
scalar_args = preload_args + ['-mgeneral-regs-only']

strings = static_library('strings', 'sys/string.c',
  c_args: scalar_args + ['-ffreestanding', '-fno-builtin'],
  include_directories: preload_includes,
  override_options: preload_options)

recorder = static_library('recorder',
  common_sources, arch_sources, unwind_sources, hook_sources, annotate_sources,
  recorder_sources,
  c_args: scalar_args,
  gnu_symbol_visibility: 'hidden',
  include_directories: preload_includes,
  override_options: preload_options)

version_script = meson.current_source_dir() / arch / 'versions.map'
layout_script = meson.current_source_dir() / 'layout.ld'

# RELRO would cost each process a mapping, and guard little: every wrapper calls through a pointer
# that is written at run time.
preload_library = shared_library('cprof-preload',
  'main.c', wrap_sources,
  objects: [recorder.extract_all_objects(recursive: false), strings.extract_all_objects(recursive: false)],
  c_args: preload_args,
  dependencies: libiberty,
  gnu_symbol_visibility: 'hidden',
  include_directories: preload_includes,
  link_args: ['-Wl,--version-script=' + version_script, '-Wl,--exclude-libs,ALL',
              '-Wl,--wrap=malloc', '-Wl,--gc-sections', '-Wl,-z,now', '-Wl,-z,nodelete',
              '-Wl,-z,noseparate-code', '-Wl,-z,norelro', '-Wl,-Bsymbolic-functions',
              '-Wl,-L,' + meson.current_source_dir(), '-Wl,-T,' + layout_script],
  link_depends: [version_script, layout_script, 'order.ld'],
  override_options: preload_options,
  install: true)
