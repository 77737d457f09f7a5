/* What preload/unwind needs to know of aarch64. The x86-64 file says what each name means. */
#ifndef CPROF_PRELOAD_ARCH_UNWIND_MACHINE_H
#define CPROF_PRELOAD_ARCH_UNWIND_MACHINE_H

#include <signal.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <string.h>
#include <ucontext.h>

enum {
    ARCH_FRAME_REGISTER = 29,
    ARCH_RETURN_COLUMN = 30,
    ARCH_STACK_REGISTER = 31,
    ARCH_CODE_REGISTER = 32,
    ARCH_REGISTERS = 33,
    ARCH_CALL_BYTES = 0,
    ARCH_RECORD_ENDS_FRAME = 0,
    ARCH_SIGNAL_CONTEXT_AT = sizeof(siginfo_t),
    ARCH_UNLISTED_PLT_BYTES = 16,
    ARCH_CODE_BYTES = 20,
    ARCH_SIGRETURN_CALL_AT = 4,
};

static const uint8_t arch_kept_registers[] = {29, 19, 20, 21, 22, 23, 24, 25, 26, 27, 28};

/* sp and pc follow x30. */
static inline size_t arch_context_offset(unsigned number)
{
    return offsetof(ucontext_t, uc_mcontext.regs) + number * sizeof(uint64_t);
}

/* To name x30 as changed makes the function save it first. */
static inline __attribute__((always_inline)) void arch_store_registers(uintptr_t *values)
{
    register uintptr_t *x0 __asm__("x0") = values;
    __asm__ volatile("stp x19, x20, [%0, 19*8]; stp x21, x22, [%0, 21*8]; stp x23, x24, [%0, 23*8];"
                     "stp x25, x26, [%0, 25*8]; stp x27, x28, [%0, 27*8]; str x29, [%0, 29*8];"
                     "mov x9, sp; adr x30, .; stp x9, x30, [%0, 31*8]"
                     :
                     : "r"(x0)
                     : "x9", "x30", "memory");
}

static inline bool arch_is_sigreturn(const uint8_t *code)
{
    static const uint32_t expected[] = {0xd2801168, 0xd4000001}; /* mov x8, 139; svc 0 */
    return !memcmp(code, expected, sizeof expected);
}

/* Linkers give no table to PLT entries and veneers, which end in a jump through x16 or x17. */
static inline bool arch_is_frameless(const uint8_t *code)
{
    const uint32_t jump_x16 = 0xd61f0200, jump_x17 = 0xd61f0220, ret = 0xd65f03c0;
    uint32_t words[ARCH_CODE_BYTES / 4];
    memcpy(words, code, sizeof words);
    for (size_t i = 0; i < ARCH_CODE_BYTES / 4; i++)
        if (words[i] == jump_x16 || words[i] == jump_x17)
            return true;
    return words[0] == ret;
}

/* The PLT's first entry pushes, and four instructions later it jumps to the resolver. */
static inline bool arch_plt_has_pushed(const uint8_t *code)
{
    const uint32_t push = 0xa9bf7bf0; /* stp x16, x30, [sp, -16]! */
    uint32_t words[4];
    memcpy(words, code + ARCH_CODE_BYTES - sizeof words, sizeof words);
    return words[0] == push || words[1] == push || words[2] == push || words[3] == push;
}

#endif
