/* What the assembly files of all architectures share. */
#ifndef CPROF_PRELOAD_ARCH_ASSEMBLY_H
#define CPROF_PRELOAD_ARCH_ASSEMBLY_H

/* For .cfi_escape. */
#define DW_CFA_def_cfa_expression 0x0f
#define DW_CFA_expression 0x10
#define DW_CFA_val_expression 0x16
#define DW_OP_deref 0x06
#define DW_OP_const1u 0x08
#define DW_OP_const1s 0x09
#define DW_OP_const4u 0x0c
#define DW_OP_const8u 0x0e
#define DW_OP_and 0x1a
#define DW_OP_minus 0x1c
#define DW_OP_plus 0x22
#define DW_OP_plus_uconst 0x23
#define DW_OP_shl 0x24
#define DW_OP_shr 0x25
#define DW_OP_ge 0x2a
#define LITERAL(n) (0x30 + n)
#define REGISTER(n, offset) (0x70 + n), offset

#ifdef __ASSEMBLER__
/* clang-format off */
/* Defines a label for the rest of the library alone. */
    .macro hidden name, type=function
    .globl \name
    .hidden \name
    .type \name, %\type
\name:
    .endm
/* clang-format on */
#endif

#endif
