/* See preload/arch/errand.h. rbx has the steps, r13 their number, and r12 the signal frame. */
#include <cet.h>

#include "preload/arch/assembly.h"
#include "preload/arch/errand.h"

        .section .rodata
        hidden errand_code, object
1:      mov (%rbx), %r11
        test %r11, %r11
        jz 2f
        mov STEP_ARGUMENTS_AT(%rbx), %rdi
        mov STEP_ARGUMENTS_AT + 8(%rbx), %rsi
        mov STEP_ARGUMENTS_AT + 16(%rbx), %rdx
        mov STEP_ARGUMENTS_AT + 24(%rbx), %rcx
        mov STEP_ARGUMENTS_AT + 32(%rbx), %r8
        xor %eax, %eax
        call *%r11
        mov %rax, STEP_RESULT_AT(%rbx)
        mov STEP_FORWARD_AT(%rbx), %rdx
        test %rdx, %rdx
        jz 2f
        mov %rax, (%rdx)
2:      add $STEP_BYTES, %rbx
        dec %r13
        jnz 1b
        mov %r12, %rsp
        mov $15, %eax                   /* rt_sigreturn */
        syscall

        hidden errand_exchange, object
        endbr64
        add %rsi, %rdi
3:      mov -1(%rdi, %rcx), %al
        xchg %al, -1(%rdx, %rcx)
        mov %al, -1(%rdi, %rcx)
        loop 3b
        ret
        hidden errand_code_end, object

        .section .note.GNU-stack, "", @progbits
