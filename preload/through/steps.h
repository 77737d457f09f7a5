/* What is known of each return address between a call and the user's frame. The table is shared by
 * all threads and needs no lock. Async-signal-safe; errno and the vector registers are kept. */
#ifndef CPROF_PRELOAD_THROUGH_STEPS_H
#define CPROF_PRELOAD_THROUGH_STEPS_H

#include <stdbool.h>
#include <stdint.h>

#include "common/format/format.h"
#include "preload/sys/compiler.h"
#include "preload/sys/hash.h"

enum step_kind {
    STEP_FIXED,  /* library code, whose CFA is the stack pointer plus cfa_offset */
    STEP_FRAMED, /* the same, from the frame pointer */
    STEP_USER,
    STEP_LAST,    /* library code that has no caller, or none that is cheap and safe to find */
    STEP_UNKNOWN, /* not learnt yet, or its module may have gone */
};

/* The table is a tree that branches on the bits of an address's hash, from the top. */
enum { STEP_ROOT_BITS = 8, STEP_BRANCH_BITS = 2, STEP_SALT_SHIFT = 26 };

struct step {
    struct step
        *children[1 << STEP_BRANCH_BITS]; /* in the table; a search reads them with `code` */
    uintptr_t code;
    struct step *usual_caller; /* the first that was seen, or step_none */
    /* A key is the sum of its steps' salts. Only the first's reaches the low STEP_SALT_SHIFT bits,
     * which tell its address. */
    uint64_t first_salt, salt; /* the latter is 0 for cprof's frames and for recursive ones */
    int32_t cfa_offset;
    int32_t code_offset, frame_offset; /* from the CFA; the latter is 0 if it keeps the register */
    profile_ref site;                  /* 0 for cprof's own code */
    uint8_t kind;                      /* enum step_kind */
};

extern HIDDEN struct step *step_roots[1 << STEP_ROOT_BITS];

/* Has no address, and is STEP_UNKNOWN for good. */
extern HIDDEN struct step step_none;

INLINE uint64_t step_hash(uintptr_t code)
{
    return code * 0x9e3779b97f4a7c15U;
}

/* A program has thousands of the user's frames, whose steps are seldom in the caches. A walk can do
 * without them: this filter has a bit for each step that is anything but the user's, with the salt
 * that step_salt() gives. Once a module has been unloaded, all its bits are set. */
enum { STEP_FILTER_BITS = 13 };
extern HIDDEN uint64_t step_filter[(1 << STEP_FILTER_BITS) / 64];

/* Stands for the step of an address that the filter lets through. It has no salt. */
extern HIDDEN struct step step_presumed;

INLINE uint64_t step_filter_bit(uintptr_t code)
{
    return step_hash(code) >> (64 - STEP_FILTER_BITS);
}

/* Whether an address is the user's or has no step yet. No record has a key for the latter. */
INLINE bool step_may_be_presumed(uintptr_t code)
{
    uint64_t bit = step_filter_bit(code);
    return !(__atomic_load_n(&step_filter[bit / 64], __ATOMIC_RELAXED) >> bit % 64 & 1);
}

INLINE uint64_t step_salt(uint64_t name)
{
    return hash_word(hash_word(1, name), 0) << STEP_SALT_SHIFT;
}

/* The link that the top bits of *path choose. They are used up. */
INLINE struct step **step_branch(struct step *step, uint64_t *path)
{
    struct step **link = &step->children[*path >> (64 - STEP_BRANCH_BITS)];
    *path <<= STEP_BRANCH_BITS;
    return link;
}

/* NULL if there is none yet. */
INLINE struct step *step_find(uintptr_t code)
{
    uint64_t path = step_hash(code);
    /* These pair with the release in insert(). */
    struct step *step =
        __atomic_load_n(&step_roots[path >> (64 - STEP_ROOT_BITS)], __ATOMIC_ACQUIRE);
    for (path <<= STEP_ROOT_BITS; step && step->code != code;)
        step = __atomic_load_n(step_branch(step, &path), __ATOMIC_ACQUIRE);
    return step;
}

INLINE enum step_kind step_kind(const struct step *step)
{
    /* Pairs with the release in step_learn(): the other fields are set. */
    return __atomic_load_n(&step->kind, __ATOMIC_ACQUIRE);
}

/* Finds or makes the step, and learns it if need be. It may stay STEP_UNKNOWN. Needs a side stack,
 * but for the user's code in a module that has been named. */
struct step *step_learn(uintptr_t code);

/* The address of the first step in a sum of salts, or 0. */
uintptr_t step_code_of_salt(uint64_t sum);

/* Call after ownership_modules_changed(). */
void steps_forget_unloaded(void);

#endif
