/* The keys of the dimension `site`. Each is NULL for a call without one. */
#ifndef CPROF_COMMON_QUERY_KEYS_SITE_H
#define CPROF_COMMON_QUERY_KEYS_SITE_H

#include "common/query/call.h"
#include "common/query/user_frame.h"

static inline const char *key_site(struct names *names, const struct call *call)
{
    return call->site ? names_resolve(names, call->site)->name : NULL;
}

static inline const char *key_site_source(struct names *names, const struct call *call)
{
    return call->site ? names_resolve(names, call->site)->source : NULL;
}

/* A header's inline wrapper may have the name of the function itself. */
static inline const char *key_site_via(struct names *names, const struct call *call)
{
    const char *via = user_frame_via(names, call->site);
    return via && call->function && via == call->function->name ? NULL : via;
}

static inline const char *key_site_module(const struct call *call)
{
    return call->site && call->site->module ? call->site->module->name : NULL;
}

#endif
