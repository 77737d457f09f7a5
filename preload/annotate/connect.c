/* The way in for cprof.h: the table of what it calls, and the entries too small for a file. */
#include <string.h>

#include "preload/annotate/frame.h"
#include "preload/annotate/lookup.h"
#include "preload/annotate/range.h"
#include "preload/annotate/sample.h"
#include "preload/annotate/scope.h"
#include "preload/annotate/task.h"
#include "preload/record/pausing.h"
#include "preload/runtime/runtime.h"

static cprof_domain *domain_create(const char *text)
{
    return name_handle(lookup_text(NAME_KIND, NULL, text, "cprof_domain_create"));
}

static cprof_name *name_create(const char *text)
{
    return name_handle(lookup_text(NAME_STRING, NULL, text, "cprof_name_create"));
}

static void frame_begin(struct cprof_site_ *site)
{
    struct origin origin = ORIGIN(site);
    struct annotator *self = annotator_self();
    if (!self)
        return;
    if (self->open_frame)
        misuse_note("cprof_frame_begin", NULL, "the frame before it had no end, and ends here");
    if (self->frames.top)
        frame_close(self, origin.position);
    struct range *range = range_reserve(&self->frames);
    if (range)
        frame_open(self, range, lookup_site(site, NAME_FRAME, "frame"), origin);
}

static void frame_end(void)
{
    struct annotator *self = annotator_self();
    if (self && self->frames.top)
        frame_close(self, ARCH_CALL_POSITION());
    else if (self)
        misuse_note("cprof_frame_end", NULL, "an end with no begin on this thread");
}

static size_t read_frame(size_t thread, cprof_frame *frame, cprof_sample *samples, size_t capacity)
{
    struct annotator_set *set = annotator_set_get();
    return set ? frame_read(set, thread, frame, samples, capacity) : 0;
}

static size_t thread_count(void)
{
    const struct annotator_set *set = annotator_set_get();
    return set ? __atomic_load_n(&set->count, __ATOMIC_RELAXED) : 0;
}

static size_t thread_index(void)
{
    const struct annotator *self = annotator_self();
    return self ? self->index : 0;
}

static void set_paused(int paused, int strict)
{
    if (runtime_ready())
        pausing_set(paused, strict);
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
    calls.frame_read = read_frame;
    calls.thread_count = thread_count;
    calls.thread_index = thread_index;
    calls.pause = set_paused;
    calls.enable = set_enabled;
    memcpy(table, &calls, size < sizeof calls ? size : sizeof calls);
}
