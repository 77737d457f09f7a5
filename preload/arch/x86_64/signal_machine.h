/* What preload/arch/signals.h says, for x86-64. */
#ifndef CPROF_PRELOAD_ARCH_SIGNAL_MACHINE_H
#define CPROF_PRELOAD_ARCH_SIGNAL_MACHINE_H

#include <stdbool.h>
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

/* The instruction leaves its return address in rcx. */
static inline bool arch_find_ended_call(const ucontext_t *context, struct arch_ended_call *call)
{
    const greg_t *saved = context->uc_mcontext.gregs;
    *call = (struct arch_ended_call){
        -1, saved[REG_RAX], {saved[REG_RDI], saved[REG_RSI], saved[REG_RDX], saved[REG_R10]}};
    return saved[REG_RCX] == saved[REG_RIP];
}

static inline void arch_repeat_call(ucontext_t *context, long number)
{
    enum { SYSCALL_BYTES = 2 };
    context->uc_mcontext.gregs[REG_RAX] = number;
    context->uc_mcontext.gregs[REG_RIP] -= SYSCALL_BYTES;
}

#endif
