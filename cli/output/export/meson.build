protoc_c = find_program('protoc-c')
foreach name : ['perfetto', 'pprof']
  cli_sources += custom_target(name + '-proto',
    input: name + '.proto',
    output: [name + '.pb-c.c', name + '.pb-c.h'],
    command: [protoc_c, '--proto_path=@CURRENT_SOURCE_DIR@', '--c_out=@OUTDIR@', '@PLAINNAME@'])
endforeach

cli_sources += custom_target('page',
  input: files(
    'page/head.html',
    'page/body.html',
    'page/page.css',
    'page/draw.js',
    'page/flame.js',
    'page/histogram.js',
    'page/table.js',
    'page/timeline.js',
    'page/main.js',
  ),
  output: 'page.h',
  command: [find_program('embed.py'), '@OUTPUT@', '@INPUT@'])

cli_sources += files(
  'branches.c',
  'chrome.c',
  'destination.c',
  'folded.c',
  'html.c',
  'html_json.c',
  'html_tables.c',
  'html_timeline.c',
  'nesting.c',
  'perfetto.c',
  'pprof.c',
  'prometheus.c',
  'timeline.c',
  'wire.c',
)
