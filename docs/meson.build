scdoc = find_program('scdoc', native: true)

foreach page : ['cprof.1', 'cprof.h.3', 'libcprof-preload.7']
  custom_target(page,
    input: 'man' / page + '.scd',
    output: page,
    command: scdoc,
    feed: true,
    capture: true,
    install: true,
    install_dir: get_option('mandir') / 'man' + page.split('.')[-1])
endforeach
