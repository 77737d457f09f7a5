/* What preload/arch/arch.h says of valgrind, for x86-64. */
#ifndef CPROF_PRELOAD_ARCH_VALGRIND_MACHINE_H
#define CPROF_PRELOAD_ARCH_VALGRIND_MACHINE_H

#include <stdint.h>

/* valgrind looks for these rotations, two whole turns in all, and the idle instruction after. */
static inline void arch_tell_valgrind(const uintptr_t request[6])
{
    uintptr_t answer = 0;
    __asm__ volatile("rol $3, %%rdi; rol $13, %%rdi; rol $61, %%rdi; rol $51, %%rdi\n"
                     "xchg %%rbx, %%rbx"
                     : "+d"(answer)
                     : "a"(request)
                     : "cc", "memory");
}

#endif
