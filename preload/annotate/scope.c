#include "preload/annotate/scope.h"

#include "preload/annotate/lookup.h"
#include "preload/annotate/range.h"
#include "preload/record/probe_call.h"

static NOINLINE struct cprof_scope_ begin_slowly(struct cprof_site_ *site, const char *text,
                                                 uintptr_t frame, uintptr_t return_address)
{
    struct origin origin = {return_address, frame, site};
    struct probe_token token =
        range_open(lookup_site(site, NAME_SCOPE, text), EXTENT_SCOPE, origin, false);
    return (struct cprof_scope_){token.record, token.start_ticks};
}

/* Everything but the common case is a tail call, so that this has few registers to save. */
struct cprof_scope_ scope_begin(struct cprof_site_ *site, const char *text, void *frame)
{
    struct origin origin = ORIGIN(site);
    origin.position = (uintptr_t)frame;
    const struct name *name = lookup_cached(site);
    struct probe_token token;
    if (LIKELY(name && range_open_quickly(name, EXTENT_SCOPE, origin, false, &token)))
        return (struct cprof_scope_){token.record, token.start_ticks};
    return begin_slowly(site, text, origin.position, origin.site);
}

void scope_end(struct cprof_scope_ scope)
{
    range_close((struct probe_token){scope.record, scope.start}, ARCH_CALL_POSITION());
}
