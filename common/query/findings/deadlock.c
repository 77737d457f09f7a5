#include "common/query/findings/deadlock.h"

#include "common/query/findings/finding.h"

static void find_deadlock(struct report *report, const struct deadlock *deadlock)
{
    FINDING_SENTENCE(text);
    text_add(&text, "deadlock");
    const char *separator = ":";
    LIST_EACH (const struct open_call, open, &deadlock->calls) {
        text_format(&text, "%s %s (tid %d) waits for ", separator, open->call.thread->name,
                    open->call.thread->tid);
        if (open->call.function->flags & OP_JOINS)
            text_format(&text, "tid %d to end", open->holder->tid);
        else
            text_format(&text, "%s, held by tid %d",
                        open->call.lock ? names_lock(&report->names, open->call.lock) : "a lock",
                        open->holder->tid);
        separator = ";";
    }
    finding_add(report, FINDING_WEIGHT_DEADLOCK, &text);
}

void deadlock_find(struct report *report)
{
    LIST_EACH (const struct deadlock, deadlock, &report->deadlocks)
        find_deadlock(report, deadlock);
}
