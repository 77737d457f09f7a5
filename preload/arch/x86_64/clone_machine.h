/* What preload/arch/arch.h says of new processes and threads, for x86-64. */
#ifndef CPROF_PRELOAD_ARCH_CLONE_MACHINE_H
#define CPROF_PRELOAD_ARCH_CLONE_MACHINE_H

#include <asm/prctl.h>
#include <stdbool.h>
#include <stdint.h>
#include <sys/syscall.h>

#include "preload/arch/x86_64/machine.h"

#define ARCH_LARGEST_PAGE 4096
#define ARCH_CLONE_TLS_COMES_LAST true

static inline bool arch_thread_pointer(unsigned long hwcap2, bool may_call_kernel,
                                       uintptr_t *pointer)
{
    enum { ALLOWS_RDFSBASE = 1 << 1 }; /* HWCAP2_FSGSBASE, from Linux 5.9 on */
    if (!(hwcap2 & ALLOWS_RDFSBASE))
        return may_call_kernel &&
               !arch_syscall(SYS_arch_prctl, ARCH_GET_FS, (long)pointer, 0, 0, 0, 0);
    __asm__ volatile("rdfsbase %0" : "=r"(*pointer));
    return true;
}

#endif
