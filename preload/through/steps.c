#include "preload/through/steps.h"

#include <sys/auxv.h>

#include "preload/arch/arch.h"
#include "preload/profile/site.h"
#include "preload/sys/arena.h"
#include "preload/through/ownership.h"
#include "preload/unwind/learn.h"

struct step *step_roots[1 << STEP_ROOT_BITS];
uint64_t step_filter[(1 << STEP_FILTER_BITS) / 64];
struct step step_none = {.kind = STEP_UNKNOWN}, step_presumed = {.kind = STEP_USER};

static struct step *insert(uintptr_t code)
{
    uint64_t path = step_hash(code);
    struct step **link = &step_roots[path >> (64 - STEP_ROOT_BITS)], *spare = NULL;
    for (path <<= STEP_ROOT_BITS;;) {
        /* Pairs with the release below: a listed step has its address. */
        struct step *step = __atomic_load_n(link, __ATOMIC_ACQUIRE);
        if (!step) {
            if (!spare && !(spare = arena_claim(sizeof *spare)))
                return &step_none;
            *spare = (struct step){.code = code, &step_none, .kind = STEP_UNKNOWN};
            if (__atomic_compare_exchange_n(link, &step, spare, false, __ATOMIC_ACQ_REL,
                                            __ATOMIC_ACQUIRE))
                return spare;
        }
        if (step->code == code)
            return step;
        link = step_branch(step, &path);
    }
}

/* _start lies in the user's module, where it may have no symbol. */
static bool is_in_entry(uintptr_t code)
{
    enum { ENTRY_BYTES = 56 };
    return code - getauxval(AT_ENTRY) < ENTRY_BYTES &&
           learn_function_start(code - 1) == getauxval(AT_ENTRY);
}

/* Only rules that a compiler wrote for ordinary frames are followed, as the stack is read with no
 * question to the kernel. An exception trusts them just as far. */
static NOINLINE enum step_kind take_rule(struct step *step)
{
    struct unwind_rule rule;
    learn_rule_into(&rule, step->code, false);
    step->cfa_offset = rule.cfa.offset;
    step->code_offset = rule.code.offset;
    step->frame_offset = rule.kept[0].loads ? rule.kept[0].offset : 0;
    if (rule.kind == UNWIND_UNKNOWN)
        return STEP_UNKNOWN;
    if (rule.kind == UNWIND_FIXED && rule.cfa.offset > 0)
        return STEP_FIXED;
    return rule.kind == UNWIND_FRAMED ? STEP_FRAMED : STEP_LAST;
}

/* Threads that race here write the same values. */
struct step *step_learn(uintptr_t code)
{
    struct step *step = insert(code);
    if (step == &step_none || step_kind(step) != STEP_UNKNOWN)
        return step;
    uintptr_t real = arch_real_site(code);
    enum owner owner = ownership_of(real);
    step->site = owner == OWNER_CPROF ? 0 : site_intern(real, NULL);
    /* An address may come to mean something else. A site outlives its module, so one that is
     * loaded again and again finds its records. */
    bool are_unloaded = __atomic_load_n(&site_unloads, __ATOMIC_RELAXED);
    uint64_t salt = step_salt(are_unloaded && step->site ? step->site : code);
    step->salt = owner == OWNER_CPROF ? 0 : salt;
    step->first_salt =
        hash_word(salt, code) << STEP_SALT_SHIFT | step_hash(code) >> (64 - STEP_SALT_SHIFT);
    enum step_kind kind = owner != OWNER_USER ? take_rule(step)
                          : is_in_entry(real) ? STEP_LAST
                                              : STEP_USER;
    uint64_t bit = step_filter_bit(code);
    if (kind != STEP_USER)
        __atomic_fetch_or(&step_filter[bit / 64], 1ULL << bit % 64, __ATOMIC_RELAXED);
    /* Pairs with the acquire in step_kind(). */
    __atomic_store_n(&step->kind, kind, __ATOMIC_RELEASE);
    return step;
}

uintptr_t step_code_of_salt(uint64_t sum)
{
    uint64_t hash = sum << (64 - STEP_SALT_SHIFT);
    /* These pair with the release in insert(). */
    struct step *step =
        __atomic_load_n(&step_roots[hash >> (64 - STEP_ROOT_BITS)], __ATOMIC_ACQUIRE);
    for (uint64_t path = hash << STEP_ROOT_BITS; step;) {
        if (!((step_hash(step->code) ^ hash) >> (64 - STEP_SALT_SHIFT)))
            return step->code;
        step = __atomic_load_n(step_branch(step, &path), __ATOMIC_ACQUIRE);
    }
    return 0;
}

/* The tree is as deep as the logarithm of its size. */
static void forget(struct step **link)
{
    /* Pairs with the release in insert(). */
    struct step *step = __atomic_load_n(link, __ATOMIC_ACQUIRE);
    if (!step)
        return;
    if (!ownership_is_loaded(arch_real_site(step->code)))
        __atomic_store_n(&step->kind, STEP_UNKNOWN, __ATOMIC_RELAXED);
    for (size_t i = 0; i < 1 << STEP_BRANCH_BITS; i++)
        forget(&step->children[i]);
}

void steps_forget_unloaded(void)
{
    for (size_t i = 0; i < sizeof step_filter / sizeof *step_filter; i++)
        __atomic_store_n(&step_filter[i], UINT64_MAX, __ATOMIC_RELAXED);
    for (size_t i = 0; i < 1 << STEP_ROOT_BITS; i++)
        forget(&step_roots[i]);
}
