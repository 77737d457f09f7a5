d3 = get_option('d3')
if not import('fs').exists(d3 / 'dist/d3.min.js')
  error('d3 is not in ' + d3 + ': install node-d3, or give the folder of its package with -Dd3=')
endif

cli_sources += custom_target('page',
  input: files(
    'web/page.html',
    'web/page.css',
    'web/diff_view.js',
    'web/dom.js',
    'web/events.js',
    'web/facts.js',
    'web/figures.js',
    'web/filter.js',
    'web/flame_graph.js',
    'web/flame_tree.js',
    'web/flame_view.js',
    'web/history_view.js',
    'web/latency_view.js',
    'web/main.js',
    'web/numbers.js',
    'web/rows.js',
    'web/selection.js',
    'web/selection_view.js',
    'web/summary_view.js',
    'web/table_view.js',
    'web/timeline_canvas.js',
    'web/timeline_view.js',
    'web/units.js',
  ),
  depend_files: d3 / 'dist/d3.min.js',
  output: 'page_text.h',
  command: [find_program('embed.py'), '@OUTPUT@', d3, '@INPUT@'])

cli_sources += files(
  'diff_page.c',
  'document.c',
  'events.c',
  'fact_figures.c',
  'fact_frames.c',
  'fact_keys.c',
  'facts.c',
  'profile_page.c',
  'summary.c',
  'wall.c',
)
