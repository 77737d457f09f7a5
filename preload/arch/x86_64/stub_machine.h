/* The x86-64 half of preload/arch/stubs.h. */
#ifndef CPROF_PRELOAD_ARCH_STUB_MACHINE_H
#define CPROF_PRELOAD_ARCH_STUB_MACHINE_H

#define STUB_BYTES 16

#ifndef __ASSEMBLER__

#include <elf.h>
#include <stdbool.h>
#include <stdint.h>

/* The function saves each register that it uses, so a short one costs a few pushes. Callers with
 * other conventions (ms_abi, preserve_most, a static chain) count on all of them. Clang does not
 * save those that hold arguments, so the assembly passes none, and no such call may be a jump. */
#ifdef __clang__
#define ARCH_KEEPS_REGISTERS __attribute__((no_caller_saved_registers, disable_tail_calls))
#else
#define ARCH_KEEPS_REGISTERS __attribute__((no_caller_saved_registers))
#endif

struct stub_call {
    uintptr_t arguments[4];
    const void *volatile next, *volatile target;
    intptr_t hook;
    uintptr_t site;
};

enum { STUB_LEAVE_BYTES = 0, STUB_SITE_REGISTER = 2 };

enum {
    RELOCATION_CALL = R_X86_64_JUMP_SLOT,
    RELOCATION_GOT = R_X86_64_GLOB_DAT,
    RELOCATION_WORD = R_X86_64_64,
    RELOCATION_RELATIVE = R_X86_64_RELATIVE,
    RELOCATION_COPY = R_X86_64_COPY,
};

static inline bool arch_symbol_is_hookable(const Elf64_Sym *symbol)
{
    (void)symbol;
    return true;
}

static inline uintptr_t arch_call_slot(uintptr_t a, uintptr_t b, uintptr_t c, void *target,
                                       void **slot)
{
    (void)slot;
    return ((uintptr_t(*)(uintptr_t, uintptr_t, uintptr_t))target)(a, b, c);
}

#endif
#endif
