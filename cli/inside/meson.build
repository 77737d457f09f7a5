# Only its headers: the decoder is loaded when a plan needs it.
cc.has_header('Zydis/Zydis.h', required: true)

cli_sources += files(
  'aarch64.c',
  'choice.c',
  'code.c',
  'draft.c',
  'inlined.c',
  'move.c',
  'planner.c',
  'planning.c',
  'references.c',
  'x86_64.c',
)
