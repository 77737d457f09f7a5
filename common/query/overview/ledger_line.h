/* What a ledger holds. */
#ifndef CPROF_COMMON_QUERY_OVERVIEW_LEDGER_LINE_H
#define CPROF_COMMON_QUERY_OVERVIEW_LEDGER_LINE_H

#include "common/query/code_frame.h"
#include "common/query/report.h"

enum ledger_kind {
    LEDGER_CODE, /* on a CPU, outside traced calls and annotations */
    LEDGER_ANNOTATED,
    LEDGER_CALL,
    LEDGER_WAIT, /* without a row: the sleep of a thread that runs under OpenMP */
    LEDGER_QUEUE,
    LEDGER_THROTTLED,
    LEDGER_OWN,       /* cprof's code, where no call's duration covers it */
    LEDGER_ELSEWHERE, /* with the kernel's totals: asleep outside traced calls */
    LEDGER_KINDS,
};

/* One function's samples in one group, inside one traced function or none. */
struct code_use {
    struct thread_group *group;
    const struct function *inside;
    struct place *function;
    uint64_t ns, samples;
    const struct code_frame *frame; /* of its heaviest stack */
    uint64_t frame_ns;
};

struct ledger_line {
    enum ledger_kind kind;
    uint64_t ns;
    struct row *row; /* of report.overview, for a call, a wait or an annotation */
    /* For code; for a row, the heaviest code inside it. May be NULL. */
    const struct code_use *code;
    uint64_t cpu_ns; /* of a row, by the samples */
};

struct ledger {
    struct list lines;         /* longest first; they add up to the group's life */
    uint64_t ns[LEDGER_KINDS]; /* their sums */
};

/* Whether a long call of it can only have been held up, as a lock's and a scope's need not. */
static inline bool function_never_sleeps(const struct function *function)
{
    return (function->flags & (OP_NEVER_BLOCKS | OP_ACQUIRES)) == OP_NEVER_BLOCKS &&
           !function_is_annotation(function);
}

/* The life less its idle waits and its time on the run queue. */
static inline uint64_t ledger_working_ns(const struct ledger *ledger)
{
    const uint64_t *ns = ledger->ns;
    return ns[LEDGER_CODE] + ns[LEDGER_ANNOTATED] + ns[LEDGER_CALL] + ns[LEDGER_OWN] +
           ns[LEDGER_ELSEWHERE];
}

#endif
