/* What preload/arch/signals.h says, for x86-64. */
#ifndef CPROF_PRELOAD_ARCH_SIGNAL_MACHINE_H
#define CPROF_PRELOAD_ARCH_SIGNAL_MACHINE_H

#include <stdint.h>
#include <ucontext.h>

#define ARCH_RED_ZONE_BYTES 128
#define ARCH_SAMPLING_KERNEL KERNEL_VERSION(5, 10, 0)

static const uint8_t arch_frame_registers[] = {7, 4, 1}; /* rsp, rsi, rdx */

static inline void arch_shift_frame(ucontext_t *context, intptr_t shift)
{
    if (context->uc_mcontext.fpregs)
        context->uc_mcontext.fpregs = (void *)((char *)context->uc_mcontext.fpregs + shift);
}

#endif
