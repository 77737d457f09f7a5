protoc_c = find_program('protoc-c')
foreach name : ['perfetto', 'pprof']
  cli_sources += custom_target(name + '-proto',
    input: name + '.proto',
    output: [name + '.pb-c.c', name + '.pb-c.h'],
    command: [protoc_c, '--proto_path=@CURRENT_SOURCE_DIR@', '--c_out=@OUTDIR@', '@PLAINNAME@'])
endforeach

cli_sources += files(
  'branches.c',
  'chrome.c',
  'destination.c',
  'folded.c',
  'nesting.c',
  'perfetto.c',
  'pprof.c',
  'prometheus.c',
  'timeline.c',
  'wire.c',
)
