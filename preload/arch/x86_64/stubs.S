/* Thunks and return stubs for x86-64. S is the caller's rsp before its call instruction.
 *
 * Only the operators' code changes a register other than rsp. What must outlive a pop stays in the
 * red zone, which signal handlers leave alone:
 *
 *     S-8 site    S-16 hook    S-24 target    S-32 next                      (struct stub_call)
 *
 * The unwind rules hold at every instruction. */
#include "preload/arch/x86_64/notes.h"
#include "preload/arch/assembly.h"
#include "preload/arch/stubs.h"

#define RCX 2
#define RSP 7
#define RIP 16

/* 9 bytes: 8 if rip is this far into its 16 bytes of code, else 0. */
#define PUSHED_FROM(offset) \
    REGISTER(RIP, 0), LITERAL(15), DW_OP_and, LITERAL(offset), DW_OP_ge, LITERAL(3), DW_OP_shl, \
    DW_OP_plus

/* 20 bytes: 10 less than the address of this stub's stub_site, which is decoded from its push.
 * Valgrind rejects DW_OP_dup, so the stub's address is worked out twice. */
#define STUB_START REGISTER(RIP, 0), DW_OP_const1s, 0xf0, DW_OP_and
#define SITE_LESS_10 \
    STUB_START, DW_OP_plus_uconst, 6, DW_OP_deref, DW_OP_const4u, 0xff, 0xff, 0xff, 0xff, \
    DW_OP_and, STUB_START, DW_OP_plus

/* With rsp at the hook: asks `handler` where to go, and goes there with rsp at S. */
    .macro dispatch handler, arguments:vararg
    .cfi_def_cfa_offset 16
    sub $48, %rsp
    .cfi_def_cfa_offset 64
    .set at, 0
    .irp argument, \arguments
    mov %\argument, at(%rsp)
    .set at, at + 8
    .endr
    call \handler
    add $64, %rsp
    .cfi_def_cfa_offset 0
    notrack jmp *-32(%rsp)
    .endm

    .macro export name, entry
    .globl \name
    .type \name, @function
\name:
    .cfi_startproc
    endbr64
    push $\entry
    .cfi_def_cfa_offset 16
    jmp stub_late_entry
    .cfi_endproc
    .size \name, . - \name
    .endm

    .text
    export dlopen, ENTRY_DLOPEN
    export dlmopen, ENTRY_DLMOPEN
    export dlsym, ENTRY_DLSYM
    export dlvsym, ENTRY_DLVSYM

    .balign 32
    .type stub_entry, @function
stub_entry:
    .cfi_startproc
    dispatch stub_enter, rdi
    .size stub_entry, . - stub_entry
    hidden stub_retry
    sub $16, %rsp
    .size stub_retry, . - stub_retry
    .cfi_def_cfa_offset 16
    hidden stub_late_entry
    endbr64
    dispatch stub_enter_slowly, rdi, rsi, rdx
    .cfi_endproc
    .size stub_late_entry, . - stub_late_entry

    .balign 16
    hidden stub_call_operator
    .cfi_startproc
    .cfi_personality 0x1b, operator_personality
    push %r9
    .cfi_def_cfa_offset 16
    call *%rcx
    hidden stub_operator_return, notype
    pop %rcx
    .cfi_def_cfa_offset 8
    ret
    .cfi_endproc
    .size stub_call_operator, . - stub_call_operator

/* A stub's frame has no size, yet libgcc tells frames apart by their CFA and LLVM's unwinder by
 * their rsp. So unwinding takes two steps: from the stub to this bridge, with an rsp of S+4 and the
 * real return address in rcx, and from here to the caller. Only the bridge has a personality. */
    .type stub_frame, @function
stub_frame:
    .cfi_startproc
    .cfi_personality 0x1b, stub_personality
    .cfi_escape DW_CFA_def_cfa_expression, 2, REGISTER(RSP, 0)
    .cfi_escape DW_CFA_val_expression, RSP, 2, LITERAL(4), DW_OP_minus
    .cfi_register %rip, %rcx
    nop /* unwinders look up the byte before a return address */
    hidden stub_bridge, notype
    endbr64
    jmp 1f
    .cfi_endproc
1:  .cfi_startproc
    .cfi_undefined %rip
    and $-8, %rsp
    push %rdx
    .cfi_offset %rip, -8
    mov %rax, %rdi
    jmp *stub_resume(%rip)
    .cfi_endproc
    .size stub_frame, . - stub_frame

/* The pools lie after the code that every process touches. */
    .section .stub_code, "ax", @progbits
    .balign THUNK_BYTES
    hidden stub_thunks
    .cfi_startproc
    .cfi_escape DW_CFA_def_cfa_expression, 11, REGISTER(RSP, 8), PUSHED_FROM(9)
    .set index, 0
    .rept THUNK_COUNT
    endbr64
    .byte 0x68 /* push, always in its long form */
    .long index
    jmp stub_entry
    .byte 0xcc, 0xcc
    .set index, index + 1
    .endr
    .cfi_endproc

    .cfi_startproc
    .rept OPERATOR_THUNK_COUNT
    endbr64
    mov $index, %ecx
    jmp stub_enter_operator
    .byte 0xcc, 0xcc
    .set index, index + 1
    .endr
    .cfi_endproc
    .size stub_thunks, . - stub_thunks

    hidden stub_pool
    .cfi_startproc
    .cfi_def_cfa_offset 0
    sub $8, %rsp
    .cfi_def_cfa_offset 8
    jmp *-16(%rsp)
    .balign STUB_BYTES
    .cfi_endproc

    .cfi_startproc
    .cfi_escape DW_CFA_def_cfa_expression, 11, REGISTER(RSP, 0), PUSHED_FROM(10)
    .cfi_escape DW_CFA_val_expression, RSP, 2, DW_OP_plus_uconst, 4
    .cfi_escape DW_CFA_expression, RCX, 22, SITE_LESS_10, DW_OP_plus_uconst, 10
    .cfi_escape DW_CFA_expression, RIP, 22, SITE_LESS_10, DW_OP_plus_uconst, 18
    .set index, 1
    .rept STUB_COUNT - 1
    call *-24(%rsp)
    pushq stub_sites + STUB_SITE_BYTES * index(%rip)
    jmp stub_leave
    .byte 0xcc
    .set index, index + 1
    .endr
    .cfi_endproc
    .size stub_pool, . - stub_pool

    object_notes
