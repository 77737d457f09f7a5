/* Functions whose first instruction depends on its address. Each takes a number, and returns one. */
    .macro begin name
    .balign 4
    .globl \name
    .type \name, %function
\name: .cfi_startproc
    .endm

    .macro end name
    .cfi_endproc
    .size \name, . - \name
    .endm

    .macro branching name, instruction:vararg
begin \name
    \instruction, 1f
    mov w0, 4
    ret
1:  mov w0, 5
    ret
end \name
    .endm

    .text
begin safe_tiny
    ret
end safe_tiny

begin safe_landing
    hint 34 /* bti c */
    add w0, w0, 2
    ret
end safe_landing

begin safe_padded
    nop
    add w0, w0, 3
    ret
end safe_padded

    branching safe_branch, cbz w0
    branching safe_bit, tbnz w0, 1

begin safe_page
    adrp x1, value
    ldr w0, [x1, :lo12:value]
    ret
end safe_page

begin safe_address
    adr x1, value
    ldr w0, [x1]
    ret
end safe_address

begin safe_loop
1:  lsr w0, w0, 1
    cmp w0, 1
    b.hi 1b
    ret
end safe_loop

begin safe_jump
    b neighbour
end safe_jump

begin neighbour
    mov w0, 30
    ret
end neighbour

begin unsafe_literal
    ldr w0, value
    ret
end unsafe_literal

/* A case of its switch is its first instruction. */
begin unsafe_switch
1:  sub w0, w0, 1
    cmp w0, 1
    b.hi 2f
    adrp x1, .Ltable
    add x1, x1, :lo12:.Ltable
    ldrb w1, [x1, w0, uxtw]
    adr x2, 2f
    add x1, x2, w1, sxtb 2
    br x1
2:  ret
end unsafe_switch

    .pushsection .rodata
.Ltable: .byte 0, (1b - 2b) / 4
    .popsection

begin unsafe_long_loop
1:  .fill 10, 4, 0xd503201f
    subs w0, w0, 1
    b.gt 1b
    ret
end unsafe_long_loop

    .balign 4
    .long 0
value: .long 77
    .section .note.GNU-stack, "", %progbits
