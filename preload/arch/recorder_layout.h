/* What assembly that begins a call must know of the recorder: the offsets of fields, and a few
 * constants. preload/hook/recorder_layout.c checks them against the definitions. */
#ifndef CPROF_PRELOAD_ARCH_RECORDER_LAYOUT_H
#define CPROF_PRELOAD_ARCH_RECORDER_LAYOUT_H

#define AT_GATE_FAST 1
#define AT_GATE_PAUSED 8
#define AT_GATE_INTERPRETER_BYTES 16

#define AT_HOOK_TARGET 0
#define AT_HOOK_OP 8
#define AT_HOOK_SIZE_MASK 12
#define LAYOUT_HOOK_PASSES 0xfffffffe

#define AT_LOCALS_FAST 0

#define AT_LANE_BUSY 0
#define AT_LANE_DETOUR 8
#define AT_LANE_TOP 16
#define AT_LANE_LAST 24
#define AT_LANE_BASE 32
#define AT_LANE_INDEX 40
#define AT_LANE_INDEX_MASK 48
#define AT_LANE_COUNTDOWN_STEP 52

#define AT_FRAME_STACK_POINTER 0
#define AT_FRAME_START_TICKS 8
#define AT_FRAME_CHILD_TICKS 16
#define AT_FRAME_RECORD 24
#define AT_FRAME_CONTEXT 28
#define LAYOUT_FRAME_BYTES 32

#define AT_RECORD_KEY_SITE 0
#define AT_RECORD_KEY_PLACE 8
#define AT_RECORD_KEY_OBJECT 16
#define AT_RECORD_CALLS 24
#define AT_RECORD_CONTEXT 48
#define AT_RECORD_COUNTDOWN_WORD 60 /* the countdown is its lowest byte, and the stub the rest */
#define LAYOUT_REF_SHIFT 3

#endif
