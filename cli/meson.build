cli_sources = files(
  'cmd/command.c',
  'cmd/diff.c',
  'cmd/export.c',
  'cmd/list.c',
  'cmd/pause.c',
  'cmd/query.c',
  'cmd/report.c',
  'cmd/run/arrival.c',
  'cmd/run/checkpoint.c',
  'cmd/run/child.c',
  'cmd/run/earlier.c',
  'cmd/run/environment.c',
  'cmd/run/filters.c',
  'cmd/run/final_table.c',
  'cmd/run/group_watcher.c',
  'cmd/run/keeper.c',
  'cmd/run/library.c',
  'cmd/run/options.c',
  'cmd/run/run.c',
  'cmd/run/target.c',
  'cmd/top.c',
  'cmd/top_screen.c',
  'cmd/top_watch.c',
  'model/binary.c',
  'model/compact.c',
  'model/folder.c',
  'model/heap_pool.c',
  'model/launches.c',
  'model/model.c',
  'model/profile_file.c',
  'model/runs.c',
  'model/seal.c',
  'model/symbols.c',
  'model/tasks.c',
  'output/column_options.c',
  'output/compare/diff_json.c',
  'output/compare/diff_markdown.c',
  'output/compare/diff_table.c',
  'output/compare/diff_words.c',
  'output/compare/gate_option.c',
  'output/compare/pair_text.c',
  'output/compare/top.c',
  'output/csv.c',
  'output/json.c',
  'output/json_details.c',
  'output/json_fields.c',
  'output/stack_label.c',
  'output/table.c',
  'output/time/span_option.c',
  'output/tree.c',
  'output/where_option.c',
  'cmd/list_inside.c',
  'cmd/list_program.c',
  'model/linkage.c',
  'term/colour.c',
  'term/message.c',
  'term/progress.c',
)
subdir('inside')
subdir('cmd/attach')
subdir('model/annex')
subdir('model/debug')
subdir('output/export')
subdir('output/page')

# The libdw.a of elfutils 0.192, as in Debian 13, lacks some of its own functions.
elfutils = [dependency('libdw', static: true), dependency('libelf', static: true)]
if not cc.links('''#include <elfutils/libdwfl.h>
    int main(void) { return !dwfl_module_getdwarf(0, 0); }''',
    dependencies: elfutils, name: 'static libdw')
  elfutils = [dependency('libdw', static: false), dependency('libelf', static: false)]
endif

cli_dependencies = [
  common_dep,
  dependency('threads'),
  # Each shared library would add 0.1 ms to `cprof run`.
  dependency('json-c', static: true),
  elfutils,
  dependency('libprotobuf-c', static: true),
  dependency('ncursesw', static: true),
  dependency('zlib', static: true),
]

# Relative, so that an installed tree can be moved or staged.
libdir = get_option('prefix') / get_option('libdir')
bindir_to_libdir = run_command('realpath', '-ms',
  '--relative-to', get_option('prefix') / get_option('bindir'), libdir, check: true).stdout().strip()

cprof = executable('cprof', 'main.c', cli_sources,
  c_args: clearing_args + [
    '-DCPROF_LIBDIR="@0@"'.format(libdir),
    '-DCPROF_BINDIR_TO_LIBDIR="@0@"'.format(bindir_to_libdir),
  ],
  dependencies: cli_dependencies,
  install: true)

install_data('completion.bash',
  rename: 'cprof',
  install_dir: get_option('datadir') / 'bash-completion/completions')
meson.add_install_script('../scripts/refresh-loader-cache')
