/* Calls that need control of the stack or the registers. See preload/arch/arch.h. */
#include "preload/arch/aarch64/notes.h"
#include "preload/arch/assembly.h"

    .macro open_frame
    .cfi_startproc
    bti c
    stp x29, x30, [sp, -16]!
    .cfi_def_cfa_offset 16
    .cfi_offset x29, -16
    .cfi_offset x30, -8
    mov x29, sp
    .cfi_def_cfa_register x29
    .endm

    .macro close_frame name
    mov sp, x29
    ldp x29, x30, [sp], 16
    .cfi_def_cfa sp, 0
    .cfi_restore x29
    .cfi_restore x30
    ret
    .cfi_endproc
    .size \name, . - \name
    .endm

/* `operation` is st1 or ld1. Leaves x9 just past the registers. */
    .macro vectors operation
    mov x9, sp
    \operation {v0.2d - v3.2d}, [x9], 64
    \operation {v4.2d - v7.2d}, [x9], 64
    \operation {v8.2d - v11.2d}, [x9], 64
    \operation {v12.2d - v15.2d}, [x9], 64
    \operation {v16.2d - v19.2d}, [x9], 64
    \operation {v20.2d - v23.2d}, [x9], 64
    \operation {v24.2d - v27.2d}, [x9], 64
    \operation {v28.2d - v31.2d}, [x9], 64
    .endm

    .arch armv8-a+simd
    .text
    .balign 4

    hidden arch_call_saving_vectors /* (function, argument) */
    open_frame
    sub sp, sp, 32 * 16 + 16
    vectors st1
    mrs x10, fpsr
    mrs x11, fpcr
    stp x10, x11, [x9]
    mov x9, x0
    mov x0, x1
    blr x9
    vectors ld1
    ldp x10, x11, [x9]
    msr fpsr, x10
    msr fpcr, x11
    close_frame arch_call_saving_vectors

    hidden arch_call_on_stack /* (function, argument, stack_end) */
    open_frame
    and sp, x2, -16
    mov x9, x0
    mov x0, x1
    blr x9
    close_frame arch_call_on_stack

    hidden arch_call_words_on_stack /* (a, b, c, d, function, stack_end) */
    open_frame
    and sp, x5, -16
    blr x4
    close_frame arch_call_words_on_stack

/* glibc stores sp in word 13, xored with a guard that only it can name. A jmp_buf filled here, where
 * sp is known, gives the guard away. */
    hidden arch_jump_position /* (jump_buffer) */
    open_frame
    ldr x0, [x0, 13 * 8]
    sub sp, sp, 336
    str x0, [x29, -8]
    mov x0, sp
    bl _setjmp
    ldr x0, [x29, -8]
    ldr x1, [sp, 13 * 8]
    mov x2, sp
    eor x0, x0, x1
    eor x0, x0, x2
    close_frame arch_jump_position

/* The child returns from here and goes on to overwrite any frame, so nothing can stay on the stack
 * across the real call: wrap_vfork_begin() keeps the return address, and wrap_vfork_end() hands it
 * back beside the result. */
    .globl vfork
    .type vfork, %function
vfork:
    .cfi_startproc
    bti c
    mov x0, x30
    mov x1, sp
    .cfi_undefined x30
    bl wrap_vfork_begin /* (return address, position) -> the real vfork */
    blr x0
    bl wrap_vfork_end /* (result) -> result, return address */
    mov x30, x1
    .cfi_same_value x30
    ret
    .cfi_endproc
    .size vfork, . - vfork

    object_notes
