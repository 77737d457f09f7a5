/* Thunks and return stubs for aarch64. S is the caller's sp.
 *
 * Only x17 and x30 change on the way in, and x30 on the way out. x16 is kept because the loader
 * binds a lazy slot by it. While a stub runs, x30 points into it, which is how the unwind rules
 * find its entry in stub_sites. They hold at every instruction. */
#include "preload/arch/aarch64/notes.h"
#include "preload/arch/assembly.h"
#include "preload/arch/stubs.h"

#define LR 30
#define SP 31
#define CALL_BYTES 176 /* struct stub_call */
#define OFFSET_AT 24   /* where a stub keeps the distance from its start to its stub_site */

/* 12 bytes. A callee's frame yields x30 with its signature still in the top 16 bits. */
#define STUB_START \
    REGISTER(LR, 0), DW_OP_const8u, 0xe0, 0xff, 0xff, 0xff, 0xff, 0xff, 0, 0, DW_OP_and
/* 28 bytes. */
#define SITE STUB_START, DW_OP_plus_uconst, OFFSET_AT, DW_OP_deref, STUB_START, DW_OP_plus

/* `operation` is stp or ldp. */
    .macro scratch operation, at
    \operation x0, x1, [sp, \at]
    \operation x2, x3, [sp, \at + 16]
    \operation x4, x5, [sp, \at + 32]
    \operation x6, x7, [sp, \at + 48]
    \operation x8, x9, [sp, \at + 64]
    \operation x10, x11, [sp, \at + 80]
    \operation x12, x13, [sp, \at + 96]
    \operation x14, x15, [sp, \at + 112]
    \operation x16, x18, [sp, \at + 128]
    .endm

/* Makes the struct stub_call, from the hook in x17. */
    .macro open_call
    sub sp, sp, CALL_BYTES
    .cfi_def_cfa_offset CALL_BYTES
    stp x17, x30, [sp, 16]
    .cfi_offset x30, 24 - CALL_BYTES
    scratch stp, 32
    .endm

    .macro export name, entry
    .globl \name
    .type \name, %function
\name:
    .cfi_startproc
    bti c
    mov x17, \entry
    b stub_general_entry
    .cfi_endproc
    .size \name, . - \name
    .endm

    .text
    export dlopen, ENTRY_DLOPEN
    export dlmopen, ENTRY_DLMOPEN
    export dlsym, ENTRY_DLSYM
    export dlvsym, ENTRY_DLVSYM

/* A late thunk has pushed x16, to jump here by it. */
    hidden stub_late_entry
    .cfi_startproc
    .cfi_def_cfa_offset 16
    bti c
    ldr x16, [sp], 16
    .cfi_def_cfa_offset 0
stub_general_entry:
    open_call
    b stub_retry
    .cfi_endproc
    .size stub_late_entry, . - stub_late_entry

    .balign 32
    .type stub_entry, %function
stub_entry:
    .cfi_startproc
    open_call
    bl stub_enter
    ldr x0, [sp]
    adr x1, stub_retry
    cmp x0, x1
    b.ne 1f
    hidden stub_retry, notype
    bl stub_enter_slowly
1:  ldp x30, x17, [sp]
    adrp x0, stub_pool
    add x0, x0, :lo12:stub_pool
    cmp x30, x0
    scratch ldp, 32
    b.eq 2f
    .cfi_remember_state
    add sp, sp, CALL_BYTES
    .cfi_def_cfa_offset 0
    .cfi_restore x30
    br x30
    .cfi_restore_state
2:  ldr x30, [sp, 24]
    add sp, sp, CALL_BYTES
    .cfi_def_cfa_offset 0
    .cfi_restore x30
    br x17
    .cfi_endproc
    .size stub_entry, . - stub_entry

    hidden arch_call_slot
    .cfi_startproc
    mov x17, x3
    mov x16, x4
    br x17
    .cfi_endproc
    .size arch_call_slot, . - arch_call_slot

    hidden stub_call_operator
    .cfi_startproc
    .cfi_personality 0x1b, operator_personality
    stp x5, x30, [sp, -16]!
    .cfi_def_cfa_offset 16
    .cfi_offset x30, -8
    mov x16, x4
    blr x3
    hidden stub_operator_return, notype
    ldp x5, x30, [sp], 16
    .cfi_def_cfa_offset 0
    .cfi_restore x30
    ret
    .cfi_endproc
    .size stub_call_operator, . - stub_call_operator

/* x30 is the start of the stub, which therefore looks like the caller. */
    .type stub_exit, %function
stub_exit:
    .cfi_startproc
    sub sp, sp, STUB_LEAVE_BYTES
    .cfi_def_cfa_offset STUB_LEAVE_BYTES
    stp x17, x30, [sp]
    .cfi_offset x30, 8 - STUB_LEAVE_BYTES
    scratch stp, 16
    bl stub_leave
    ldp x17, x0, [sp]
    ldr x1, [x0, OFFSET_AT]
    ldr x30, [x0, x1]
    scratch ldp, 16
    add sp, sp, STUB_LEAVE_BYTES
    .cfi_def_cfa_offset 0
    .cfi_restore x30
    ret
    .cfi_endproc
    .size stub_exit, . - stub_exit

/* A stub's frame has no size, yet libgcc tells frames apart by their CFA and LLVM's unwinder by
 * their sp. So unwinding takes two steps: from the stub to this bridge, with an sp of S+4 and the
 * real return address in x15, and from here to the caller. Only the bridge has a personality. */
    .type stub_frame, %function
stub_frame:
    .cfi_startproc
    .cfi_personality 0x1b, stub_personality
    .cfi_escape DW_CFA_def_cfa_expression, 2, REGISTER(SP, 0)
    .cfi_escape DW_CFA_val_expression, SP, 2, LITERAL(4), DW_OP_minus
    .cfi_register x30, x15
    nop /* unwinders look up the byte before a return address */
    hidden stub_bridge, notype
    bti j
    .cfi_endproc
    .cfi_startproc
    .cfi_undefined x30
    mov x16, sp
    and sp, x16, -16
    mov x30, x1
    .cfi_same_value x30
    adrp x16, stub_resume
    ldr x16, [x16, :lo12:stub_resume]
    br x16
    .cfi_endproc
    .size stub_frame, . - stub_frame

/* The pools lie after the code that every process touches. */
    .section .stub_code, "ax", %progbits
    .balign STUB_BYTES
    hidden stub_thunks
    .cfi_startproc
    .set index, 0
    .rept THUNK_COUNT
    bti c
    mov w17, index
    b stub_entry
    brk 0
    .set index, index + 1
    .endr
    .rept OPERATOR_THUNK_COUNT
    bti c
    mov x3, index - THUNK_COUNT
    add x3, x3, THUNK_COUNT
    b stub_enter_operator
    .set index, index + 1
    .endr
    .cfi_endproc
    .size stub_thunks, . - stub_thunks

    hidden stub_pool
    .cfi_startproc
    .cfi_escape DW_CFA_def_cfa_expression, 2, REGISTER(SP, 0)
    .cfi_escape DW_CFA_val_expression, SP, 2, DW_OP_plus_uconst, 4
    .cfi_escape DW_CFA_expression, STUB_SITE_REGISTER, 28, SITE
    .cfi_escape DW_CFA_expression, LR, 30, SITE, DW_OP_plus_uconst, 8
    .set index, 0
    .rept STUB_COUNT
    bti j
    blr x17
    bti j /* longjmp and setcontext come back by a branch */
    adr x30, . - 12
    b stub_exit
    brk 0
    .quad stub_sites + STUB_SITE_BYTES * index - . + OFFSET_AT
    .set index, index + 1
    .endr
    .cfi_endproc
    .size stub_pool, . - stub_pool

    object_notes
