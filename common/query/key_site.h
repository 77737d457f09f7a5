/* The keys of the dimension `site`. Each is NULL for a call without one. */
#ifndef CPROF_COMMON_QUERY_KEY_SITE_H
#define CPROF_COMMON_QUERY_KEY_SITE_H

#include "common/query/call.h"

static inline const char *key_site(struct names *names, const struct call *call)
{
    return call->site ? names_resolve(names, call->site)->name : NULL;
}

static inline const char *key_site_source(struct names *names, const struct call *call)
{
    return call->site ? names_resolve(names, call->site)->source : NULL;
}

static inline const char *key_site_module(const struct call *call)
{
    return call->site && call->site->module ? call->site->module->name : NULL;
}

#endif
