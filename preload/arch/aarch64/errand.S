/* See preload/arch/errand.h. x19 has the steps, x20 their number, and x21 the signal frame. */
#include "preload/arch/assembly.h"
#include "preload/arch/errand.h"

        .section .rodata
        .balign 4
        hidden errand_code, object
1:      ldr x16, [x19]
        cbz x16, 2f
        ldp x0, x1, [x19, #STEP_ARGUMENTS_AT]
        ldp x2, x3, [x19, #STEP_ARGUMENTS_AT + 16]
        ldr x4, [x19, #STEP_ARGUMENTS_AT + 32]
        blr x16
        str x0, [x19, #STEP_RESULT_AT]
        ldr x1, [x19, #STEP_FORWARD_AT]
        cbz x1, 2f
        str x0, [x1]
2:      add x19, x19, #STEP_BYTES
        subs x20, x20, #1
        b.ne 1b
        mov sp, x21
        mov x8, #139                    /* rt_sigreturn */
        svc #0

        hidden errand_exchange, object
        hint #34                        /* bti c */
        add x0, x0, x1
3:      ldrb w4, [x0]
        ldrb w5, [x2]
        strb w5, [x0], #1
        strb w4, [x2], #1
        subs x3, x3, #1
        b.ne 3b
        ret
        hidden errand_code_end, object

        .section .note.GNU-stack, "", %progbits
