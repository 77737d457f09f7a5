/* The notes that each assembly file here ends with. */
#ifndef CPROF_PRELOAD_ARCH_NOTES_H
#define CPROF_PRELOAD_ARCH_NOTES_H

#ifdef __ASSEMBLER__
/* clang-format off */
/* Every branch target has its bti. Signed return addresses pass through, but none is signed here,
 * and a guarded control stack would be popped twice for each stub that is unwound. */
    .macro object_notes
    .section .note.gnu.property, "a", %note
    .balign 8
    .long 4, 16, 5 /* NT_GNU_PROPERTY_TYPE_0 */
    .asciz "GNU"
    .long 0xc0000000, 4, 1, 0 /* GNU_PROPERTY_AARCH64_FEATURE_1_AND: BTI */
    .section .note.GNU-stack, "", %progbits
    .endm
/* clang-format on */
#endif

#endif
