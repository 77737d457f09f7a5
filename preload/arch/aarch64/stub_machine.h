/* The aarch64 half of preload/arch/stubs.h. */
#ifndef CPROF_PRELOAD_ARCH_STUB_MACHINE_H
#define CPROF_PRELOAD_ARCH_STUB_MACHINE_H

#define STUB_BYTES 32
#define STUB_LEAVE_BYTES 160
#define STUB_SITE_REGISTER 15

#ifndef __ASSEMBLER__

#include <elf.h>
#include <stdbool.h>
#include <stdint.h>

/* The assembly saves the registers. */
#define ARCH_KEEPS_REGISTERS

struct stub_call {
    const void *volatile next, *volatile target;
    intptr_t hook;
    uintptr_t site;
    uintptr_t arguments[18]; /* and the other scratch registers */
};

enum {
    RELOCATION_CALL = R_AARCH64_JUMP_SLOT,
    RELOCATION_GOT = R_AARCH64_GLOB_DAT,
    RELOCATION_WORD = R_AARCH64_ABS64,
    RELOCATION_RELATIVE = R_AARCH64_RELATIVE,
    RELOCATION_COPY = R_AARCH64_COPY,
};

/* Such a function may take scalable vectors, which any system call on the general path cuts short.
 */
static inline bool arch_symbol_is_hookable(const Elf64_Sym *symbol)
{
    return !(symbol->st_other & STO_AARCH64_VARIANT_PCS);
}

__attribute__((visibility("hidden"))) uintptr_t
arch_call_slot(uintptr_t a, uintptr_t b, uintptr_t c, void *target, void **slot);

#endif
#endif
