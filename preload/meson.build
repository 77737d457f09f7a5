arch = 'arch' / host_machine.cpu_family()
subdir(arch)
arch_sources += files('arch/stub_tables.S')
subdir('unwind')
subdir('hook')
subdir('annotate')

preload_includes = [root, include_directories(arch)]
# Wrappers must be unwindable, call nothing behind our back, and see libc's plain names.
preload_args = arch_args + ['-fasynchronous-unwind-tables', '-fno-plt', '-fno-stack-protector',
                '-fno-tree-vectorize', '-U_FORTIFY_SOURCE', '-U_FILE_OFFSET_BITS', '-ffunction-sections', '-fdata-sections']
# Unoptimised probes would need more stack than a small signal stack has.
preload_options = ['optimization=2', 'b_sanitize=none', 'b_coverage=false']

# CPROF_DISABLE keeps the constructor of cprof.h out of the library itself.
preload_args += '-DCPROF_DISABLE'

# A return stub leaves the vector registers as the caller set them.
scalar_args = preload_args + ['-mgeneral-regs-only']

strings = static_library('strings', 'sys/string.c',
  c_args: scalar_args + ['-ffreestanding', '-fno-builtin'],
  include_directories: preload_includes,
  override_options: preload_options)

recorder = static_library('recorder',
  common_sources, arch_sources, unwind_sources, hook_sources, annotate_sources,
  files(
    'core/bare.c',
    'core/calibrate.c',
    'core/clock.c',
    'core/duration.c',
    'core/end_key.c',
    'core/environment.c',
    'core/frames.c',
    'core/gap.c',
    'core/gate.c',
    'core/heavy.c',
    'core/inheritance.c',
    'core/intern.c',
    'core/lane.c',
    'core/late_subject.c',
    'core/lease.c',
    'core/log.c',
    'core/mapping.c',
    'core/node.c',
    'core/op.c',
    'core/open_guard.c',
    'core/output.c',
    'core/probe.c',
    'core/process.c',
    'core/readable.c',
    'core/record.c',
    'core/runtime.c',
    'core/sampling.c',
    'core/site.c',
    'core/snapshot.c',
    'core/stacks.c',
    'core/thread.c',
    'core/timeline.c',
    'sys/arena.c',
    'sys/confine.c',
    'sys/elf.c',
    'sys/file.c',
    'sys/side_stack.c',
  ),
  c_args: scalar_args,
  gnu_symbol_visibility: 'hidden',
  include_directories: preload_includes,
  override_options: preload_options)

version_script = meson.current_source_dir() / arch / 'versions.map'
layout_script = meson.current_source_dir() / 'layout.ld'

preload_library = shared_library('cprof-preload',
  files(
    'main.c',
    'wrap/absolute.c',
    'wrap/allowance.c',
    'wrap/at_exit.c',
    'wrap/call.c',
    'wrap/choice.c',
    'wrap/clone.c',
    'wrap/describe.c',
    'wrap/descriptor_lookup.c',
    'wrap/descriptors.c',
    'wrap/fate_effects.c',
    'wrap/file_effects.c',
    'wrap/host_effects.c',
    'wrap/launch.c',
    'wrap/keys.c',
    'wrap/locks.c',
    'wrap/name.c',
    'wrap/next.c',
    'wrap/no_heap.c',
    'wrap/paths.c',
    'wrap/process_effects.c',
    'wrap/record_locks.c',
    'wrap/result.c',
    'wrap/sanitizer.c',
    'wrap/shield.c',
  'wrap/sockets.c',
    'wrap/spawn.c',
    'wrap/subject.c',
    'wrap/syscall.c',
    'wrap/variadic.c',
    'wrap/wrappers.c',
  ),
  objects: [recorder.extract_all_objects(recursive: false), strings.extract_all_objects(recursive: false)],
  c_args: preload_args,
  dependencies: libiberty,
  gnu_symbol_visibility: 'hidden',
  include_directories: preload_includes,
  link_args: ['-Wl,--version-script=' + version_script, '-Wl,--exclude-libs,ALL',
              '-Wl,--wrap=malloc', '-Wl,--gc-sections', '-Wl,-z,now', '-Wl,-z,nodelete',
              '-Wl,-z,noseparate-code', '-Wl,-T,' + layout_script],
  link_depends: [version_script, layout_script],
  override_options: preload_options,
  install: true)
