/* Getting a module's plan from `cprof run`, as common/format/plan.h describes. */
#ifndef CPROF_PRELOAD_HOOK_INSIDE_FETCH_H
#define CPROF_PRELOAD_HOOK_INSIDE_FETCH_H

#include "common/format/plan.h"
#include "preload/hook/modules/module.h"

/* A plan's file, mapped. */
struct plan {
    const struct plan_header *header;
    size_t bytes;
    const struct plan_function *functions;
    const struct plan_note *notes;
    const char *strings;
};

/* Waits for the plan in `folder`. Returns why there is none, or NULL. For use during a visit. */
const char *fetch_plan(struct plan *plan, const char *folder, const struct module *module);
void fetch_release(const struct plan *plan);

static inline const char *plan_string(const struct plan *plan, uint32_t offset)
{
    return offset < plan->header->string_bytes ? plan->strings + offset : "";
}

#endif
