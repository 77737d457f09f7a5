/* How to work out one of a caller's registers from those of the function that it called. */
#ifndef CPROF_PRELOAD_UNWIND_TERM_H
#define CPROF_PRELOAD_UNWIND_TERM_H

#include <stdbool.h>
#include <stdint.h>

#include "unwind_machine.h"

/* What a term can start from, besides a register. The CFA, or canonical frame address, is what the
 * tables measure a frame from: as a rule, the caller's stack pointer. */
enum { TERM_CFA = ARCH_REGISTERS, TERM_ZERO, TERM_UNDEFINED, TERM_NOT_UNDERSTOOD };

/* base + index * scale + offset; or, if `loads`, the word at that address plus `addend`. */
struct unwind_term {
    int32_t offset, addend;
    uint8_t base, index, scale;
    bool loads;
};

static inline struct unwind_term term_sum(uint64_t base, int64_t offset)
{
    bool fits = base <= TERM_NOT_UNDERSTOOD && offset == (int32_t)offset;
    return (struct unwind_term){.base = fits ? base : TERM_NOT_UNDERSTOOD,
                                .offset = fits ? (int32_t)offset : 0};
}

/* The word that a term points to. */
static inline struct unwind_term term_load(struct unwind_term address)
{
    if (address.loads)
        return term_sum(TERM_NOT_UNDERSTOOD, 0);
    address.loads = true;
    return address;
}

/* A register's number from a table, as a base. */
static inline uint64_t term_register(uint64_t number)
{
    return number < ARCH_REGISTERS ? number : TERM_NOT_UNDERSTOOD;
}

#endif
