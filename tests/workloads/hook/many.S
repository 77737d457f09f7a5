/* With -DLIBRARY, FUNCTIONS empty functions. Otherwise a program that calls each from two sites. */
    .altmacro
    .macro define number
    .globl many_\number
    .type many_\number, %function
many_\number:
    ret
    .endm

#ifdef __x86_64__
#define CALL call
#define ENTER push %rbx
#define LEAVE pop %rbx; xor %eax, %eax
#else
#define CALL bl
#define ENTER str x30, [sp, -16]!
#define LEAVE ldr x30, [sp], 16; mov w0, 0
#endif

    .macro use number
    CALL many_\number
    CALL many_\number
    .endm

    .macro for_each action
    .set index, 0
    .rept FUNCTIONS
    \action %index
    .set index, index + 1
    .endr
    .endm

    .text
#ifdef LIBRARY
    for_each define
#else
    .globl main
main:
    ENTER
    for_each use
    LEAVE
    ret
#endif

    .section .note.GNU-stack, "", @progbits
