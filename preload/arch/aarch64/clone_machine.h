/* What preload/arch/arch.h says of new processes and threads, for aarch64. */
#ifndef CPROF_PRELOAD_ARCH_CLONE_MACHINE_H
#define CPROF_PRELOAD_ARCH_CLONE_MACHINE_H

#include <stdbool.h>
#include <stdint.h>

#define ARCH_LARGEST_PAGE 65536
#define ARCH_CLONE_TLS_COMES_LAST false

static inline bool arch_thread_pointer(unsigned long hwcap2, bool may_call_kernel,
                                       uintptr_t *pointer)
{
    (void)hwcap2, (void)may_call_kernel;
    __asm__ volatile("mrs %0, tpidr_el0" : "=r"(*pointer));
    return true;
}

#endif
