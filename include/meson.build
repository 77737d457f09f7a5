install_headers('cprof.h', 'cprof_tool.h')

pkgconfig = import('pkgconfig')
pkgconfig.generate(
  name: 'cprof',
  description: 'Annotations for the cprof call tracer; no library is needed')
pkgconfig.generate(
  name: 'cprof-tool',
  description: 'The cprof library, for tools and for programs that always record',
  libraries: ['-L${libdir}', '-lcprof-preload'])
