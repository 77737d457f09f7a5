/* The way in for cprof.h: the table of what it calls, and the entries too small for a file. */
#include <string.h>

#include "preload/annotate/frame.h"
#include "preload/annotate/lookup.h"
#include "preload/annotate/range.h"
#include "preload/annotate/sample.h"
#include "preload/annotate/scope.h"
#include "preload/annotate/task.h"
#include "preload/core/runtime.h"

static cprof_domain *domain_create(const char *text)
{
    return name_handle(lookup_text(NAME_KIND, NULL, text, "cprof_domain_create"));
}

static cprof_name *name_create(const char *text)
{
    return name_handle(lookup_text(NAME_STRING, NULL, text, "cprof_name_create"));
}

static size_t thread_count(void)
{
    const struct roster *roster = roster_get();
    return roster ? __atomic_load_n(&roster->count, __ATOMIC_RELAXED) : 0;
}

static size_t thread_index(void)
{
    const struct annotator *self = annotator_self();
    return self ? self->index : 0;
}

static void set_paused(int paused, int strict)
{
    if (runtime_ready())
        gate_pause(paused, strict);
}

static void set_enabled(int enabled)
{
    __atomic_store_n(&range_disabled, !enabled, __ATOMIC_RELAXED);
}

/* Fills as much of a module's table as both sides know. Assigning the fields one by one keeps the
 * compiler from making a constant table, which every traced program would have to relocate. */
EXPORT void cprof_connect(struct cprof_calls_ *table, size_t size)
{
    struct cprof_calls_ calls;
    calls.scope_begin = scope_begin;
    calls.scope_end = scope_end;
    calls.domain_create = domain_create;
    calls.name_create = name_create;
    calls.task_begin = task_begin;
    calls.task_end = task_end;
    calls.frame_begin = frame_begin;
    calls.frame_end = frame_end;
    calls.sample_begin = sample_begin;
    calls.sample_end = sample_end;
    calls.frame_read = frame_read;
    calls.thread_count = thread_count;
    calls.thread_index = thread_index;
    calls.pause = set_paused;
    calls.enable = set_enabled;
    memcpy(table, &calls, size < sizeof calls ? size : sizeof calls);
}
