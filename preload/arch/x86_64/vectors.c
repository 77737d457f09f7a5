#include <sys/platform/x86.h>

#include "preload/arch/arch.h"

void arch_save_and_call(void (*function)(void *), void *argument, bool has_xsave);

void arch_call_saving_vectors(void (*function)(void *), void *argument)
{
    /* glibc has the answer already; cpuid itself traps for tens of microseconds in a VM. */
    static bool has_xsave;
    if (!__atomic_load_n(&has_xsave, __ATOMIC_RELAXED))
        __atomic_store_n(&has_xsave, CPU_FEATURE_PRESENT(OSXSAVE), __ATOMIC_RELAXED);
    arch_save_and_call(function, argument, __atomic_load_n(&has_xsave, __ATOMIC_RELAXED));
}
