/* The code that --inside puts near a module: one entry for each function that it times.
 *
 *   function -> entry -> thunk -> ... -> the entry's moved instructions -> the rest of the function
 *
 * Entries are aligned to their size and describe themselves, so one set of unwind rules serves all:
 * an entry is a frame with no size that has interrupted its function at the instruction which the
 * running one stands for. */
#ifndef CPROF_PRELOAD_ARCH_MOVED_H
#define CPROF_PRELOAD_ARCH_MOVED_H

#define MOVED_ENTRY_BYTES 128
#define MOVED_ORIGIN_AT 56
#define MOVED_STEPS_AT 64
#define MOVED_STEP_PUSHED 0x80

#ifdef __ASSEMBLER__
#include "preload/arch/assembly.h"
/* clang-format off */
#define MOVED_STEP(pc) pc, DW_OP_plus_uconst, MOVED_STEPS_AT, DW_OP_deref, DW_OP_const1u

/* Defines moved_unwind_index, an .eh_frame_hdr without a table, and an .eh_frame that covers all
 * addresses. `pc` is the bytes of an operation that pushes the column `returns`. */
    .macro moved_unwind_tables stack, returns, pc:vararg
    .section .rodata.moved_unwind, "a", %progbits
    .balign 8
    hidden moved_unwind_index, object
    .byte 1, 0x1b, 0xff, 0xff
    .long 1f - .
1:  .long 2f - 1b - 4, 0
    .byte 1
    .asciz "zRS"
    .byte 1, 0x78, \returns, 1, 0 /* the units of code and data; addresses are absolute */
    .balign 8, 0
2:  .long 5f - 2b - 4
    .long . - 1b
    .quad 1, 1 << 62
    .byte 0
    /* libgcc tells frames apart by their CFA, which therefore differs from the stack pointer. */
    .byte DW_CFA_def_cfa_expression, 2, REGISTER(\stack, 4)
    .byte DW_CFA_val_expression, \stack, 3f - . - 1
    .byte MOVED_STEP(\pc), MOVED_STEP_PUSHED, DW_OP_and, LITERAL(4), DW_OP_shr
    .byte REGISTER(\stack, 0), DW_OP_plus
3:  .byte DW_CFA_val_expression, \returns, 4f - . - 1
    .byte MOVED_STEP(\pc), MOVED_STEP_PUSHED - 1, DW_OP_and
    .byte \pc, DW_OP_const1s, -MOVED_ENTRY_BYTES, DW_OP_and
    .byte DW_OP_plus_uconst, MOVED_ORIGIN_AT, DW_OP_deref, DW_OP_plus
4:  .balign 8, 0
5:  .long 0
    .size moved_unwind_index, . - moved_unwind_index
    .endm
/* clang-format on */
#else

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "common/format/plan.h"

struct moved_entry {
    uint8_t code[PLAN_CODE_BYTES];
    const void *thunk;
    uintptr_t origin; /* the function's address */
    uint8_t steps[PLAN_CODE_BYTES];
    uintptr_t head, head_bytes; /* see struct plan_function */
};
_Static_assert(sizeof(struct moved_entry) == MOVED_ENTRY_BYTES &&
                   offsetof(struct moved_entry, origin) == MOVED_ORIGIN_AT &&
                   offsetof(struct moved_entry, steps) == MOVED_STEPS_AT &&
                   PLAN_STEP_PUSHED == MOVED_STEP_PUSHED,
               "the unwind rules read entries");

static inline const struct moved_entry *moved_entry_around(uintptr_t code)
{
    return (const struct moved_entry *)(code & -(uintptr_t)MOVED_ENTRY_BYTES);
}

#pragma GCC visibility push(hidden)

extern const char moved_unwind_index[];

/* How far a jump can lead, either way. */
extern const uintptr_t arch_jump_reach_bytes;

/* Points the field or instruction of a plan's link at `target`. False if that is out of reach. */
bool arch_link(uint8_t *place, uintptr_t target);

extern const size_t arch_jump_bytes;

/* Writes to `bytes` the jump from an address to a target that is within its reach. */
void arch_write_jump(uint8_t *bytes, uintptr_t from, uintptr_t target);

#pragma GCC visibility pop

#endif
#endif
