/* Hooks, and the thunk that leads to each. Only a visit makes or releases them. */
#ifndef CPROF_PRELOAD_HOOK_THUNK_H
#define CPROF_PRELOAD_HOOK_THUNK_H

#include <stdbool.h>
#include <stdint.h>

#include "preload/arch/stubs.h"

/* As a hook's op: its calls go straight to the target, uncounted. */
#define HOOK_PASSES (UINT32_MAX - 1)

struct hook {
    void *target;
    uint32_t op;      /* OP_NONE keeps calls off the inline path, as it does before the first */
    int8_t size_mask; /* all ones if the first argument is a number of bytes */
    uint8_t rule;     /* enum function_rule */
    bool indirect;    /* an IFUNC, whose target may serve other names as well */
    bool is_gate;     /* see preload/hook/inside/part.h */
    const char *name;
    const struct module *library;
    struct hook *next;
    void *thunk;
    void **slot; /* that the target came from, or NULL */
};
_Static_assert(sizeof(struct hook) == HOOK_BYTES, "the assembly makes room for them");

static inline struct hook *thunk_static_hook(size_t index)
{
    return (struct hook *)stub_hooks + index;
}

static inline uint64_t hook_asked_bytes(const struct hook *hook, uintptr_t first_argument)
{
    return first_argument & (uint64_t)(int64_t)hook->size_mask;
}

/* A copy of `model` with a thunk of its own, or NULL. */
struct hook *thunk_claim(const struct hook *model);

/* The same for an operator new or delete whose callers all keep to the calling convention. */
struct hook *thunk_claim_for_operator(const struct hook *model);

/* Adds a hook that is filled in to a module's list. */
static inline void thunk_enlist(struct hook **list, struct hook *hook)
{
    hook->next = *list;
    /* Pairs with the acquire in bypass_hooks(), which is no visit: a listed hook is whole. */
    __atomic_store_n(list, hook, __ATOMIC_RELEASE);
}

/* Sends an op's hooks down the general path once more. A late one takes that anyway. Needs no
 * visit. */
void thunk_reconsider(uint32_t op);

/* The most static thunks that have been in use at once. */
unsigned thunk_static_used(void);

/* Takes back a list of hooks that nothing can reach any more. */
void thunk_release_all(struct hook *list);

/* The hook whose thunk is at `address`, or NULL. Needs no visit. */
const struct hook *thunk_hook_at(const void *address);

/* The hook that a thunk names in struct stub_call. */
static inline struct hook *thunk_hook(intptr_t word)
{
    return word < THUNK_COUNT ? thunk_static_hook(word) : (struct hook *)word;
}

#endif
