/* The notes that the stubs' assembly files end with. */
#ifndef CPROF_PRELOAD_ARCH_NOTES_H
#define CPROF_PRELOAD_ARCH_NOTES_H

#ifdef __ASSEMBLER__
/* clang-format off */
/* Indirect branch tracking holds. A shadow stack does not: it would be popped twice for each stub
 * that is unwound. */
    .macro object_notes
    .section .note.gnu.property, "a", @note
    .balign 8
    .long 4, 16, 5 /* NT_GNU_PROPERTY_TYPE_0 */
    .asciz "GNU"
    .long 0xc0000002, 4, 1, 0 /* GNU_PROPERTY_X86_FEATURE_1_AND: IBT */
    .section .note.GNU-stack, "", @progbits
    .endm
/* clang-format on */
#endif

#endif
