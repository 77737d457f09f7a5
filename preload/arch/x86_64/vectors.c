#include <sys/platform/x86.h>

#include "preload/arch/arch.h"

void arch_save_and_call(void (*function)(void *), void *argument, bool has_xsave);

void arch_call_saving_vectors(void (*function)(void *), void *argument)
{
    /* glibc has the answer already; cpuid itself traps for tens of microseconds in a VM. */
    arch_save_and_call(function, argument, CPU_FEATURE_PRESENT(OSXSAVE));
}
