/* The inline half of preload/arch/arch.h, for x86-64. */
#ifndef CPROF_PRELOAD_ARCH_MACHINE_H
#define CPROF_PRELOAD_ARCH_MACHINE_H

#include <linux/audit.h>
#include <stdint.h>

#define ARCH_CLOCK_SOURCE "tsc"
#define ARCH_AUDIT AUDIT_ARCH_X86_64

/* The caller's stack pointer before its call instruction. */
#define ARCH_CALL_POSITION() ((uintptr_t)__builtin_dwarf_cfa())

static inline uint64_t arch_ticks(void)
{
    return __builtin_ia32_rdtsc();
}

static inline long arch_syscall(long number, long a, long b, long c, long d, long e, long f)
{
    register long r10 __asm__("r10") = d;
    register long r8 __asm__("r8") = e;
    register long r9 __asm__("r9") = f;
    __asm__ volatile("syscall"
                     : "+a"(number)
                     : "D"(a), "S"(b), "d"(c), "r"(r10), "r"(r8), "r"(r9)
                     : "rcx", "r11", "memory");
    return number;
}

static inline uintptr_t arch_code_address(void *return_address)
{
    return (uintptr_t)return_address;
}

static inline uintptr_t arch_jump_position(const void *jump_buffer)
{
    /* glibc stores rsp in word 6, xored with the thread's pointer guard and rotated left by 17. */
    uintptr_t position = ((const uintptr_t *)jump_buffer)[6];
    __asm__("ror $17, %0; xor %%fs:0x30, %0" : "+r"(position));
    return position;
}

static inline void *arch_resolve_ifunc(void *resolver)
{
    return ((void *(*)(void))resolver)();
}

#endif
