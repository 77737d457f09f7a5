project('cprof', 'c',
  version: '0.1.0',
  license: 'MIT',
  meson_version: '>=0.61',
  default_options: ['c_std=gnu11', 'warning_level=2', 'buildtype=debugoptimized'])

cc = meson.get_compiler('c')
add_project_arguments('-D_GNU_SOURCE', '-DCPROF_VERSION="@0@"'.format(meson.project_version()),
  language: 'c')
root = include_directories('.')

subdir('include')
subdir('common')
subdir('preload')
subdir('tests/unwind')
if get_option('command')
  subdir('cli')
  subdir('docs')
  subdir('tests')
endif
