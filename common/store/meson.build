common_sources += files(
  'claim.c',
  'disk.c',
  'file.c',
  'handover.c',
  'live.c',
  'outlets.c',
  'path.c',
  'reader.c',
  'room.c',
  'staging.c',
  'store.c',
  'tidy.c',
)
