/* What preload/arch/arch.h says of valgrind, for aarch64. */
#ifndef CPROF_PRELOAD_ARCH_VALGRIND_MACHINE_H
#define CPROF_PRELOAD_ARCH_VALGRIND_MACHINE_H

#include <stdint.h>

/* valgrind looks for these rotations, two whole turns in all, and the idle instruction after. */
static inline void arch_tell_valgrind(const uintptr_t request[6])
{
    register uintptr_t answer __asm__("x3") = 0;
    register const uintptr_t *words __asm__("x4") = request;
    __asm__ volatile("ror x12, x12, #3; ror x12, x12, #13; ror x12, x12, #51; ror x12, x12, #61\n"
                     "orr x10, x10, x10"
                     : "+r"(answer)
                     : "r"(words)
                     : "memory");
}

#endif
