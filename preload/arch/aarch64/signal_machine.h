/* What preload/arch/signals.h says, for aarch64. */
#ifndef CPROF_PRELOAD_ARCH_SIGNAL_MACHINE_H
#define CPROF_PRELOAD_ARCH_SIGNAL_MACHINE_H

#include <signal.h>
#include <stdbool.h>
#include <stdint.h>
#include <ucontext.h>

#define ARCH_RED_ZONE_BYTES 0
#define ARCH_SAMPLING_KERNEL KERNEL_VERSION(5, 16, 0)

static const uint8_t arch_frame_registers[] = {31, 1, 2, 29};

/* Records that do not fit in the context, such as long vectors, are reached through a pointer. */
static inline void arch_shift_frame(ucontext_t *context, intptr_t shift)
{
    struct _aarch64_ctx *record = (void *)context->uc_mcontext.__reserved;
    while (record->magic && record->magic != EXTRA_MAGIC)
        record = (void *)((char *)record + record->size);
    if (record->magic)
        ((struct extra_context *)record)->datap += (uint64_t)shift;
}

/* The caller goes by the number in x8. */
static inline bool arch_find_ended_call(const ucontext_t *context, struct arch_ended_call *call)
{
    const unsigned long long *saved = context->uc_mcontext.regs;
    *call =
        (struct arch_ended_call){(long)saved[8], (long)saved[0], {0, saved[1], saved[2], saved[3]}};
    return call->number >= 0;
}

/* The first argument is lost. */
static inline void arch_repeat_call(ucontext_t *context, long number)
{
    (void)context, (void)number;
}

#endif
