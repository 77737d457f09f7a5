#include "preload/annotate/range.h"

#include "preload/profile/site.h"
#include "preload/record/probe.h"
#include "preload/record/probe_call.h"
#include "preload/runtime/runtime.h"
#include "preload/sys/arena.h"

bool range_disabled;

struct probe_token range_open_slowly(uint32_t op, enum probe_extent extent, uintptr_t site,
                                     uintptr_t position, const struct cprof_site_ *source,
                                     bool timed)
{
    struct site_source place = {source ? source->file : NULL, source ? source->line : 0};
    struct probe_call call = {.op = op,
                              .extent = extent,
                              .site = site,
                              .position = position,
                              .may_block = timed,
                              .source = source ? &place : NULL};
    struct probe_token token;
    return runtime_ready() && probe_enter(&call, &token) == PROBE_OPEN ? token
                                                                       : (struct probe_token){0};
}

struct range *range_grow(struct range_stack *stack)
{
    struct range *below = stack->top, *range = arena_claim(sizeof *range);
    if (!range)
        return NULL;
    range->below = below;
    range->level = below ? below->level + 1 : 0;
    /* A signal handler that finds the level linked finds it whole. */
    SIGNAL_FENCE();
    *(below ? &below->above : &stack->bottom) = range;
    return range;
}
