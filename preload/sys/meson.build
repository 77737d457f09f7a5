recorder_sources += files(
  'apart.c',
  'arena.c',
  'attachment.c',
  'mapped_list.c',
  'confine.c',
  'elf.c',
  'environment.c',
  'file.c',
  'glibc.c',
  'side_stack.c',
)
