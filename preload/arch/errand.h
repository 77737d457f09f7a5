/* The code that `cprof attach` copies into a process, to have one of its threads make some calls.
 * It is part of the command, and runs at any address.
 *
 * It makes the calls of a list, and then returns from a signal frame. The command normally stops it
 * before that; the frame is what lets the thread go on if the command has died. */
#ifndef CPROF_PRELOAD_ARCH_ERRAND_H
#define CPROF_PRELOAD_ARCH_ERRAND_H

#define STEP_ARGUMENTS_AT 8
#define STEP_RESULT_AT 48
#define STEP_FORWARD_AT 56
#define STEP_BYTES 64

#ifndef __ASSEMBLER__
#include <stdint.h>

struct errand_step {
    uint64_t function; /* 0: skip this step */
    uint64_t arguments[5];
    int64_t result;
    uint64_t forward; /* the address of a word that gets the result too, or 0 */
};
_Static_assert(sizeof(struct errand_step) == STEP_BYTES, "the assembly walks them");

/* errand_exchange(base, offset, other, size) swaps the bytes at base + offset with the other's. */
extern const char errand_code[], errand_exchange[], errand_code_end[];
#endif

#endif
