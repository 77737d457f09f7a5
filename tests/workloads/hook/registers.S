/* With -DLIBRARY, a function that changes no register. Otherwise a program that fills every scratch
 * register, calls that function 1000 times, and exits with 1 if any has changed. */
#ifdef __x86_64__
#define SCRATCH rax, rcx, rdx, rsi, rdi, r8, r9, r10, r11
#else
#define SCRATCH x0, x1, x2, x3, x4, x5, x6, x7, x8, x9, x10, x11, x12, x13, x14, x15, x18
#endif

    .text
#ifdef LIBRARY
    .globl keep_all
    .type keep_all, %function
keep_all:
    ret
#else
    .globl main
    .type main, %function
main:
#ifdef __x86_64__
    push %rbx
    mov $1000, %ebx
1:  .set value, 100
    .irp name, SCRATCH
    mov $value, %\name
    .set value, value + 1
    .endr
    call keep_all@PLT
    .set value, 100
    .irp name, SCRATCH
    cmp $value, %\name
    jne 2f
    .set value, value + 1
    .endr
    dec %ebx
    jnz 1b
2:  setne %al
    movzbl %al, %eax
    pop %rbx
#else
    stp x19, x30, [sp, -16]!
    mov x19, 1000
1:  .set value, 100
    .irp name, SCRATCH
    mov \name, value
    .set value, value + 1
    .endr
    bl keep_all
    .set value, 100
    .irp name, SCRATCH
    cmp \name, value
    b.ne 2f
    .set value, value + 1
    .endr
    subs x19, x19, 1
    b.ne 1b
2:  cset w0, ne
    ldp x19, x30, [sp], 16
#endif
    ret
#endif

    .section .note.GNU-stack, "", %progbits
