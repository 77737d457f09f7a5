/* See preload/arch/signals.h. */
#include "preload/arch/aarch64/notes.h"
#include "preload/arch/assembly.h"
#include "preload/arch/signals.h"

    .text
    .balign ARCH_RELAY_BYTES
    hidden arch_relays
    .cfi_startproc
    .set index, 0
    .rept ARCH_RELAYS
    bti c
    mov w9, index
    b 1f
    .balign ARCH_RELAY_BYTES
    .set index, index + 1
    .endr

1:  stp x0, x30, [sp, -32]!
    .cfi_def_cfa_offset 32
    .cfi_offset x30, -24
    stp x1, x2, [sp, 16]
    add x0, sp, 32
    mov w1, w9
    bl relay_place_frame /* -> handler, shift */
    mov x16, x0
    mov x9, x1
    ldp x1, x2, [sp, 16]
    ldp x0, x30, [sp], 32
    .cfi_def_cfa_offset 0
    .cfi_restore x30
    add x1, x1, x9
    add x2, x2, x9
    add x29, x29, x9
    add sp, sp, x9
    br x16
    .cfi_endproc
    .size arch_relays, . - arch_relays

/* Unwinders know this code by its bytes, if it has no table. They look up the word before it. */
    nop
    hidden arch_return_from_signal
    mov x8, 139 /* rt_sigreturn */
    svc 0
    .size arch_return_from_signal, . - arch_return_from_signal

    object_notes
