/* The inline half of preload/arch/arch.h, for aarch64. */
#ifndef CPROF_PRELOAD_ARCH_MACHINE_H
#define CPROF_PRELOAD_ARCH_MACHINE_H

#include <linux/audit.h>
#include <stdint.h>
#include <sys/auxv.h>
#include <sys/ifunc.h>

/* The architecture has one counter for all cores, and the kernel traps reads of a faulty one. */
#define ARCH_CLOCK_SOURCE ""
#define ARCH_AUDIT AUDIT_ARCH_AARCH64

/* The caller's stack pointer. */
#define ARCH_CALL_POSITION() ((uintptr_t)__builtin_dwarf_cfa())

static inline uint64_t arch_ticks(void)
{
    uint64_t ticks;
    __asm__ volatile("mrs %0, cntvct_el0" : "=r"(ticks));
    return ticks;
}

static inline long arch_syscall(long number, long a, long b, long c, long d, long e, long f)
{
    register long x8 __asm__("x8") = number;
    register long x0 __asm__("x0") = a;
    register long x1 __asm__("x1") = b;
    register long x2 __asm__("x2") = c;
    register long x3 __asm__("x3") = d;
    register long x4 __asm__("x4") = e;
    register long x5 __asm__("x5") = f;
    __asm__ volatile("svc 0"
                     : "+r"(x0)
                     : "r"(x8), "r"(x1), "r"(x2), "r"(x3), "r"(x4), "r"(x5)
                     : "memory");
    return x0;
}

static inline uintptr_t arch_code_address(void *return_address)
{
    register void *x30 __asm__("x30") = return_address;
    __asm__("hint 7" : "+r"(x30)); /* xpaclri, which older processors skip */
    return (uintptr_t)x30;
}

uintptr_t arch_jump_position(const void *jump_buffer);

static inline void *arch_resolve_ifunc(void *resolver)
{
    /* The size is that of the fields which are filled: later versions of glibc have more. */
    __ifunc_arg_t argument = {
        ._size = 3 * sizeof(long), ._hwcap = getauxval(AT_HWCAP), ._hwcap2 = getauxval(AT_HWCAP2)};
    return ((void *(*)(uint64_t, const __ifunc_arg_t *))resolver)(
        argument._hwcap | _IFUNC_ARG_HWCAP, &argument);
}

#endif
