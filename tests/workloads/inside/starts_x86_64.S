/* Functions whose first bytes are awkward. Each takes a number, and returns one. */
    .macro begin name, alignment=16
    .balign \alignment
    .globl \name
    .type \name, @function
\name: .cfi_startproc
    .endm

    .macro end name
    .cfi_endproc
    .size \name, . - \name
    .endm

    .text
begin safe_tiny
    lea 1(%rdi), %eax
    ret
end safe_tiny

begin safe_landing
    endbr64
    lea 2(%rdi), %eax
    ret
end safe_landing

begin safe_padded
    .fill 5, 1, 0x90
    lea 3(%rdi), %eax
    ret
end safe_padded

begin safe_branch
    test %edi, %edi
    je 1f
    mov $4, %eax
    ret
1:  mov $5, %eax
    ret
end safe_branch

/* The displacement is not the instruction's last field. */
begin safe_relative
    addl $7, total(%rip)
    mov total(%rip), %eax
    ret
end safe_relative

begin safe_loop
1:  shr %edi
    cmp $1, %edi
    ja 1b
    mov %edi, %eax
    ret
end safe_loop

begin safe_inner_loop
    xor %eax, %eax
1:  add %edi, %eax
    dec %edi
    jg 1b
    ret
end safe_inner_loop

/* Its callee returns the distance of the return address from this function. */
begin safe_call
    push %rbx
    .cfi_adjust_cfa_offset 8
    call where
    pop %rbx
    .cfi_adjust_cfa_offset -8
    ret
end safe_call

begin safe_indirect_call
    push %rbx
    .cfi_adjust_cfa_offset 8
    call *where_pointer(%rip)
    pop %rbx
    .cfi_adjust_cfa_offset -8
    ret
end safe_indirect_call

begin where
    mov (%rsp), %rax
    lea safe_call(%rip), %rdx
    sub %rdx, %rax
    ret
end where

/* Calls with the stack 8 bytes off, and expects every other register to last. */
begin safe_unaligned
    mov $11, %r11d
    mov $10, %r10d
    mov $9, %ecx
    movq %rcx, %xmm15
    call safe_tiny
    movq %xmm15, %rdx
    add %r11d, %eax
    add %r10d, %eax
    add %ecx, %eax
    add %edx, %eax
    ret
end safe_unaligned

/* As a fortified memcpy enters the plain one. */
begin unsafe_entered
    inc %edi
.Lentered:
    lea 20(%rdi), %eax
    nop
    ret
end unsafe_entered

begin unsafe_table
    mov %edi, %eax
.Lcase:
    lea .Ltable(%rip), %rdx
    dec %edi
    js 1f
    movslq (%rdx), %rcx
    add %rdx, %rcx
    .fill 32, 1, 0x90
    jmp *%rcx
1:  ret
end unsafe_table

/* Its switch is among its cold blocks. */
begin unsafe_cold_table
    mov %edi, %eax
.Lhot_case:
    dec %edi
    jns .Lcold
    ret
end unsafe_cold_table

/* The program handles SIGTRAP. */
begin unsafe_trap
    lea 50(%rdi), %eax
    nop
    int3
    ret
end unsafe_trap

/* Each of these two has a second entry, which is no function's symbol. */
begin unsafe_label
    inc %edi
    .global second_entry
second_entry:
    lea 60(%rdi), %eax
    ret
end unsafe_label

begin unsafe_pointer
    inc %edi
.Lpointed_at:
    lea 70(%rdi), %eax
    ret
end unsafe_pointer

begin unsafe_long_loop
1:  .fill 40, 1, 0x90
    dec %edi
    jg 1b
    mov %edi, %eax
    ret
end unsafe_long_loop

begin unsafe_short
    mov %edi, %eax
    ret
end unsafe_short

begin neighbour, 1
    mov $30, %eax
    ret
end neighbour

    .balign 16
    .globl unsafe_bare
    .type unsafe_bare, @function
unsafe_bare:
    mov $40, %eax
    ret
    .size unsafe_bare, . - unsafe_bare

    .fill 1024, 1, 0xcc
begin intruder
    jmp .Lentered
end intruder

    .fill 1024, 1, 0xcc
    .type unsafe_cold_table.cold, @function
unsafe_cold_table.cold:
.Lcold:
    lea .Lcold_table(%rip), %rdx
    movslq (%rdx), %rcx
    add %rdx, %rcx
    jmp *%rcx
    .size unsafe_cold_table.cold, . - .Lcold

    .section .rodata
    .balign 4
.Lcold_table: .long .Lhot_case - .Lcold_table, 0
.Ltable: .long .Lcase - .Ltable
    .data
    .balign 8
where_pointer: .quad where, .Lpointed_at
total: .long 0
    .section .note.GNU-stack, "", @progbits
