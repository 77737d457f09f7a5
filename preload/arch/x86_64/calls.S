/* Calls that need control of the stack or the registers. See preload/arch/arch.h. */
#include <cet.h>

        .macro function name
        .globl \name
        .type \name, @function
        .balign 16
\name:  .cfi_startproc
        _CET_ENDBR
        .endm

        .macro end name
        .cfi_endproc
        .size \name, . - \name
        .endm

        .macro open_frame
        push %rbp
        .cfi_adjust_cfa_offset 8
        .cfi_rel_offset %rbp, 0
        mov %rsp, %rbp
        .cfi_def_cfa_register %rbp
        .endm

        .macro close_frame
        leave
        .cfi_def_cfa %rsp, 8
        .cfi_restore %rbp
        .endm

        .text

/* x87, SSE, AVX and the upper halves of zmm0-15: all that any calling convention passes or keeps.
 * In XSAVE's standard layout these end by byte 1664. */
#define SAVED_STATE 0x47
#define SAVED_BYTES 1664

        .hidden arch_save_and_call
function arch_save_and_call             /* (function, argument, bool has_xsave) */
        open_frame
        push %rdx
        sub $SAVED_BYTES, %rsp
        and $-64, %rsp
        mov %rdi, %r8
        mov %rsi, %rdi
        test %dl, %dl
        jz 1f
        xor %edx, %edx
        .irp offset, 512, 520, 528, 536, 544, 552, 560, 568
        mov %rdx, \offset(%rsp)         /* XRSTOR faults on a header with stray bits */
        .endr
        mov $SAVED_STATE, %eax
        xsave (%rsp)
        call *%r8
        xor %edx, %edx
        mov $SAVED_STATE, %eax
        xrstor (%rsp)
        jmp 2f
1:      fxsave (%rsp)
        call *%r8
        fxrstor (%rsp)
2:      close_frame
        ret
end arch_save_and_call

        .hidden arch_call_on_stack
function arch_call_on_stack             /* (function, argument, stack_end) */
        open_frame
        and $-16, %rdx
        mov %rdx, %rsp
        mov %rdi, %rax
        mov %rsi, %rdi
        call *%rax
        close_frame
        ret
end arch_call_on_stack

        .hidden arch_call_words_on_stack
function arch_call_words_on_stack       /* (a, b, c, d, function, stack_end) */
        open_frame
        and $-16, %r9
        mov %r9, %rsp
        call *%r8
        close_frame
        ret
end arch_call_words_on_stack

/* The child returns from here and goes on to overwrite this frame, so nothing can stay on the stack
 * across the real call: wrap_vfork_begin() keeps the return address, and wrap_vfork_end() hands it
 * back beside the result. */
function vfork
        pop %rdi
        .cfi_adjust_cfa_offset -8
        .cfi_register %rip, %rdi
        mov %rsp, %rsi
        .cfi_undefined %rip
        call wrap_vfork_begin           /* (return address, position) -> the real vfork */
        call *%rax
        mov %eax, %edi
        call wrap_vfork_end             /* (result) -> result, return address */
        push %rdx
        .cfi_adjust_cfa_offset 8
        .cfi_offset %rip, -8
        ret
end vfork

        .section .note.GNU-stack, "", @progbits
