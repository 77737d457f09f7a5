/* Asks libunwind how to get from a frame to its caller, once for each code address. */
#ifndef CPROF_PRELOAD_CORE_UNWINDER_H
#define CPROF_PRELOAD_CORE_UNWINDER_H

#include <stdbool.h>
#include <stdint.h>

/* The registers that a walk follows. Where a frame depends on another, the stack ends. */
enum unwinder_base { BASE_STACK, BASE_FRAME, BASE_LINK, BASE_CALLER_STACK, BASE_UNKNOWN };

/* A register plus an offset, or the word at that address. */
struct unwinder_term {
    int32_t offset;
    uint16_t base; /* enum unwinder_base */
    uint16_t loaded;
};

/* The caller's registers. `code` has BASE_UNKNOWN in the outermost frame. */
struct unwinder_step {
    struct unwinder_term stack, code, frame, link;
    uint32_t guessed;
};

/* The step for code whose tables are missing or not understood: along the chain of frame records.
 * Its `stack` is only a lower bound, unless ARCH_RECORD_ENDS_FRAME. */
static const struct unwinder_step unwinder_guess = {
    .stack = {2 * sizeof(void *), BASE_FRAME, false},
    .code = {sizeof(void *), BASE_FRAME, true},
    .frame = {0, BASE_FRAME, true},
    .link = {0, BASE_UNKNOWN, false},
    .guessed = true,
};

/* A signal frame's `code` is the instruction that was interrupted, not a return address. */
static inline bool unwinder_is_signal_frame(const struct unwinder_step *step)
{
    return step->stack.loaded && step->stack.base == BASE_STACK;
}

/* Loads libunwind. Returns NULL, or the cause of a failure. Not async-signal-safe. */
const char *unwinder_load(void);

/* True for a moment inside unwinder_load(), on its thread. libunwind would keep a pipe open, and go
 * on using its numbers after the program had closed them. */
bool unwinder_refuses_pipes(void);

/* The step out of the frame that `return_address` lies in. Returns false if libunwind cannot be
 * used just now. Async-signal-safe, and needs little stack; keeps errno and the vector registers.
 */
bool unwinder_learn(uintptr_t return_address, struct unwinder_step *step);

#endif
