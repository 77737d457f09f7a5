/* Opening and closing annotations in the recorder, and the stacks that pair begins with ends. */
#ifndef CPROF_PRELOAD_ANNOTATE_RANGE_H
#define CPROF_PRELOAD_ANNOTATE_RANGE_H

#include "include/cprof.h"
#include "preload/annotate/annotator.h"
#include "preload/profile/gate.h"
#include "preload/record/fast.h"
#include "preload/record/probe.h"
#include "preload/record/probe_call.h"
#include "preload/runtime/runtime.h"

/* Where the program called us. */
struct origin {
    uintptr_t site, position;
    const struct cprof_site_ *source; /* or NULL */
};

/* For use in the function that the program called. */
#define ORIGIN(source)                                                                             \
    ((struct origin){arch_code_address(__builtin_return_address(0)), ARCH_CALL_POSITION(), source})

/* Set by cprof_disable_annotations(). */
extern HIDDEN bool range_disabled;

INLINE bool range_enabled(void)
{
    return !__atomic_load_n(&range_disabled, __ATOMIC_RELAXED);
}

struct probe_token range_open_slowly(uint32_t op, enum probe_extent extent, uintptr_t site,
                                     uintptr_t position, const struct cprof_site_ *source,
                                     bool timed);

/* The inline path of range_open(). False when it has done nothing. */
INLINE bool range_open_quickly(const struct name *name, enum probe_extent extent,
                               struct origin origin, bool timed, struct probe_token *token)
{
    const struct probe_call call = {.op = name->id,
                                    .extent = extent,
                                    .site = origin.site,
                                    .position = origin.position,
                                    .may_block = timed};
    return LIKELY(range_enabled() && gate.fast && !gate_paused() && fast_enter(call, token));
}

/* Counts an annotation and starts its clock. The token has no record if nothing is to be closed.
 * `timed` exempts it from sampling. */
INLINE struct probe_token range_open(const struct name *name, enum probe_extent extent,
                                     struct origin origin, bool timed)
{
    struct probe_token token = {0};
    if (UNLIKELY(!name) || range_open_quickly(name, extent, origin, timed, &token))
        return token;
    if (!range_enabled() || (gate.fast && gate_paused()))
        return token;
    return range_open_slowly(name->id, extent, origin.site, origin.position, origin.source, timed);
}

/* Returns the time, or 0 if it was not taken. */
INLINE uint64_t range_close(struct probe_token token, uintptr_t position)
{
    uint64_t end_ticks = 0;
    if (UNLIKELY(!token.record) || LIKELY(fast_end(token, position, &end_ticks)))
        return end_ticks;
    return runtime_ready() ? probe_end(token, position) : 0;
}

/* Adds a level to a stack, or returns NULL when memory is out. */
struct range *range_grow(struct range_stack *stack);

/* The new top of the stack, not yet open. NULL when memory is out. */
INLINE struct range *range_reserve(struct range_stack *stack)
{
    struct range *range = stack->top ? stack->top->above : stack->bottom;
    if (UNLIKELY(!range) && !(range = range_grow(stack)))
        return NULL;
    /* Taken before it is filled, so that a signal handler's push takes the level above. */
    stack->top = range;
    SIGNAL_FENCE();
    return range;
}

/* Opens a reserved range. Without a name it only waits for its end. */
INLINE void range_start(struct range *range, const struct name *name, struct origin origin,
                        bool timed)
{
    struct probe_token token = range_open(name, EXTENT_FLOATING, origin, timed);
    range->token = token;
    range->name = token.record ? name : NULL;
}

/* Closes the top of a stack that is not empty. Returns as range_close() does. */
INLINE uint64_t range_pop(struct range_stack *stack, uintptr_t position)
{
    struct range *range = stack->top;
    struct probe_token token = range->token;
    /* Read before the level is given up, as a signal handler's push may then overwrite it. */
    SIGNAL_FENCE();
    stack->top = range->below;
    return range_close(token, position);
}

#endif
