/* See preload/arch/signals.h. */
#include <cet.h>

#include "preload/arch/assembly.h"
#include "preload/arch/signals.h"

        .text
        .balign ARCH_RELAY_BYTES
        hidden arch_relays
        .cfi_startproc
        .set index, 0
        .rept ARCH_RELAYS
        endbr64
        mov $index, %ecx
        jmp 1f
        .balign ARCH_RELAY_BYTES
        .set index, index + 1
        .endr

1:      .irp register, rdi, rsi, rdx
        push %\register
        .cfi_adjust_cfa_offset 8
        .endr
        lea 24(%rsp), %rdi
        mov %ecx, %esi
        call relay_place_frame          /* -> handler, shift */
        mov %rax, %r11
        mov %rdx, %rcx
        .irp register, rdx, rsi, rdi
        pop %\register
        .cfi_adjust_cfa_offset -8
        .endr
        add %rcx, %rsi
        add %rcx, %rdx
        add %rcx, %rsp
        xor %eax, %eax                  /* as the kernel does, for a handler with no prototype */
        jmp *%r11
        .cfi_endproc
        .size arch_relays, . - arch_relays

/* Unwinders know this code by its bytes, if it has no table. They look up the byte before it. */
        nop
        hidden arch_return_from_signal
        mov $15, %rax                   /* rt_sigreturn */
        syscall
        .size arch_return_from_signal, . - arch_return_from_signal

        .section .note.GNU-stack, "", @progbits
