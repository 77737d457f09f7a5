# Each name is tests/unit/NAME_test.c: a program that exits with 0 when all its checks hold.
unit_tests = [
  'fit',
  'pattern',
  'pattern_list',
  'query',
  'roll_up',
  'row_store',
  'settings',
  'store',
  'store_claim',
  'sums',
  'window',
]

foreach name : unit_tests
  test(name, executable(name + '_test', 'unit' / name + '_test.c', dependencies: common_dep))
endforeach

test('nesting', executable('nesting_test', 'unit/nesting_test.c', '../cli/output/export/nesting.c',
  include_directories: root))

test('history', executable('history_test', 'unit/history_test.c', '../preload/history/fold.c',
  include_directories: root))

test('string', executable('string_test', 'unit/string_test.c', c_args: '-fno-builtin',
  objects: strings.extract_all_objects(recursive: false), include_directories: root))
