install_headers('cprof.h', 'cprof_tool.h')

pkgconfig = import('pkgconfig')
pkgconfig.generate(
  name: 'cprof',
  description: 'Annotations for the cprof call tracer; no library is needed')
pkgconfig.generate(
  name: 'cprof-tool',
  description: 'The cprof library, for tools and for programs that always record',
  libraries: ['-L${libdir}', '-lcprof-preload'])

libdir_to_includedir = run_command('realpath', '-ms',
  '--relative-to', get_option('prefix') / get_option('libdir'),
  get_option('prefix') / get_option('includedir'), check: true).stdout().strip()
foreach name : ['cprofConfig.cmake', 'cprofConfigVersion.cmake']
  configure_file(input: name + '.in', output: name,
    configuration: {'VERSION': meson.project_version(), 'LIBDIR_TO_INCLUDEDIR': libdir_to_includedir},
    format: 'cmake@',
    install_dir: get_option('libdir') / 'cmake/cprof')
endforeach
