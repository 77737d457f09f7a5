/* What each architecture provides for handling signals without libc.
 *
 * In signal_machine.h:
 *   ARCH_RED_ZONE_BYTES      what a signal frame leaves free below the stack pointer
 *   ARCH_SAMPLING_KERNEL     the first Linux that fires CPU timers only on the way to user code
 *   arch_frame_registers     those that point into the frame as a handler starts, by DWARF number
 *   void arch_shift_frame(ucontext_t *, intptr_t)   mends a frame's pointers to itself after a move
 *   bool arch_find_ended_call(const ucontext_t *, struct arch_ended_call *)
 *                            false if the signal surely did not come as a system call returned
 *   void arch_repeat_call(ucontext_t *, long number)   has it made again, if its arguments are kept
 */
#ifndef CPROF_PRELOAD_ARCH_SIGNALS_H
#define CPROF_PRELOAD_ARCH_SIGNALS_H

#define ARCH_RELAYS 64
#define ARCH_RELAY_BYTES 16

#ifndef __ASSEMBLER__
#include <linux/version.h>

/* What the registers still say of a system call. */
struct arch_ended_call {
    long number; /* -1 if the result has replaced it; else that has replaced the first argument */
    long result;
    unsigned long arguments[4];
};

#include "signal_machine.h"
#include "unwind_machine.h"

/* Each relay calls relay_place_frame(its stack pointer, its index), shifts arch_frame_registers as
 * that says, and jumps to the handler. */
extern __attribute__((visibility("hidden"))) const char arch_relays[];

/* What a handler returns to. */
void arch_return_from_signal(void);

static inline uintptr_t arch_context_register(const ucontext_t *context, unsigned number)
{
    return *(const uintptr_t *)((const char *)context + arch_context_offset(number));
}
#endif

#endif
