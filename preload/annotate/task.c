#include "preload/annotate/task.h"

#include "preload/annotate/lookup.h"

INLINE struct range_stack *task_stack(const struct name *domain)
{
    struct annotator *self = annotator_self();
    if (UNLIKELY(!self || !domain))
        return NULL;
    if (UNLIKELY(domain->id >= self->domain_limit))
        self->domain_limit = domain->id + 1;
    return segments_at(&self->domains, domain->id, sizeof(struct range_stack));
}

int task_push(const struct name *domain, const struct name *name, uintptr_t site,
              uintptr_t position, const struct cprof_site_ *source)
{
    struct range_stack *stack = task_stack(domain);
    struct range *range = LIKELY(stack) ? range_reserve(stack) : NULL;
    if (UNLIKELY(!range))
        return -1;
    range_start(range, name, (struct origin){site, position, source}, false);
    return (int)range->level;
}

int task_pop(const struct name *domain, uintptr_t position, const char *caller)
{
    struct range_stack *stack = task_stack(domain);
    if (UNLIKELY(!stack))
        return -1;
    if (UNLIKELY(!stack->top)) {
        misuse_note(caller, domain, "an end with no begin in this domain on this thread");
        return -1;
    }
    int level = (int)stack->top->level;
    range_pop(stack, position);
    return level;
}

void task_begin(struct cprof_site_ *site, const cprof_domain *domain, const cprof_name *name)
{
    const struct name *kind = lookup_handle(NAME_KIND, domain, "cprof_task_begin");
    if (UNLIKELY(!kind))
        return;
    struct name *string = lookup_handle(NAME_STRING, name, "cprof_task_begin");
    struct origin origin = ORIGIN(site);
    task_push(kind, LIKELY(string) ? name_op_quickly(NAME_TASK, kind, string) : NULL, origin.site,
              origin.position, site);
}

void task_end(const cprof_domain *domain)
{
    task_pop(lookup_handle(NAME_KIND, domain, "cprof_task_end"), ARCH_CALL_POSITION(),
             "cprof_task_end");
}
