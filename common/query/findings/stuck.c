#include "common/query/findings/stuck.h"

#include "common/query/findings/finding.h"

enum { STUCK_NS = 1000 * FINDING_MS };

static void find_stuck(struct report *report, const struct open_call *open)
{
    const struct call *call = &open->call;
    if (!open->innermost || open->deadlocked || call->idle || open->duration_ns < STUCK_NS ||
        !(call->function->flags & (OP_ON_FILE | OP_ON_LOCK)))
        return;
    FINDING_SENTENCE(text);
    text_format(&text, "%s (tid %d) %s stuck in ", call->thread->name, call->thread->tid,
                call->thread->life == LIFE_RUNNING ? "is" : "was");
    phrase_open_call(&text, &report->names, open);
    finding_add(report, FINDING_WEIGHT_STUCK, &text);
}

void stuck_find(struct report *report)
{
    LIST_EACH (const struct open_call, open, &report->unfinished)
        find_stuck(report, open);
}
