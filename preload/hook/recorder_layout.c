/* Stops the build if the recorder is no longer laid out as the assembly expects. */
#include "preload/arch/recorder_layout.h"

#include "preload/hook/thunk.h"
#include "preload/profile/gate.h"
#include "preload/thread/lane.h"

#define FIELD(type, field, at, bytes)                                                              \
    _Static_assert(offsetof(struct type, field) == (at) &&                                         \
                       sizeof(__typeof__(((struct type *)0)->field)) == (bytes),                   \
                   #type "." #field)

FIELD(gate, fast, AT_GATE_FAST, 1);
FIELD(gate, paused, AT_GATE_PAUSED, 8);
FIELD(gate, interpreter_bytes, AT_GATE_INTERPRETER_BYTES, 8);

FIELD(hook, target, AT_HOOK_TARGET, 8);
FIELD(hook, op, AT_HOOK_OP, 4);
FIELD(hook, size_mask, AT_HOOK_SIZE_MASK, 1);
_Static_assert(HOOK_PASSES == LAYOUT_HOOK_PASSES, "HOOK_PASSES");

FIELD(lane_locals, fast, AT_LOCALS_FAST, 8);

FIELD(lane, busy, AT_LANE_BUSY, 8);
FIELD(lane, detour, AT_LANE_DETOUR, 8);
FIELD(lane, top, AT_LANE_TOP, 8);
FIELD(lane, last, AT_LANE_LAST, 8);
FIELD(lane, base, AT_LANE_BASE, 8);
FIELD(lane, index, AT_LANE_INDEX, 8);
FIELD(lane, index_mask, AT_LANE_INDEX_MASK, 4);
FIELD(lane, countdown_step, AT_LANE_COUNTDOWN_STEP, 1);

FIELD(profile_frame, stack_pointer, AT_FRAME_STACK_POINTER, 8);
FIELD(profile_frame, start_ticks, AT_FRAME_START_TICKS, 8);
FIELD(profile_frame, child_ticks, AT_FRAME_CHILD_TICKS, 8);
FIELD(profile_frame, record, AT_FRAME_RECORD, 4);
FIELD(profile_frame, context, AT_FRAME_CONTEXT, 4);
_Static_assert(sizeof(struct profile_frame) == LAYOUT_FRAME_BYTES, "profile_frame");

FIELD(profile_record, key_site, AT_RECORD_KEY_SITE, 8);
FIELD(profile_record, key_place, AT_RECORD_KEY_PLACE, 8);
FIELD(profile_record, key_object, AT_RECORD_KEY_OBJECT, 8);
FIELD(profile_record, calls, AT_RECORD_CALLS, 8);
FIELD(profile_record, context, AT_RECORD_CONTEXT, 4);
FIELD(profile_record, countdown_word, AT_RECORD_COUNTDOWN_WORD, 4);
_Static_assert(PROFILE_REF_UNIT == 1 << LAYOUT_REF_SHIFT, "PROFILE_REF_UNIT");
