#include "preload/annotate/sample.h"

#include "preload/annotate/lookup.h"
#include "preload/annotate/sample_log.h"

void sample_begin(struct cprof_site_ *site, const char *text)
{
    struct annotator *self = annotator_self();
    struct range *range = LIKELY(self) ? range_reserve(&self->samples) : NULL;
    if (UNLIKELY(!range))
        return;
    const struct name *name = lookup_site(site, NAME_SAMPLE, text);
    uint64_t frame = self->open_frame ?: __atomic_load_n(&self->set->open_frame, __ATOMIC_RELAXED);
    range->frame = 0;
    range_start(range, name, ORIGIN(site), frame);
    if (LIKELY(frame && range->name))
        sample_log_add(self, range, frame);
}

void sample_end(void)
{
    struct annotator *self = annotator_self();
    if (LIKELY(self && self->samples.top))
        sample_log_close(self, ARCH_CALL_POSITION());
    else if (self)
        misuse_note("cprof_sample_end", NULL, "an end with no begin on this thread");
}
