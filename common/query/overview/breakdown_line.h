/* What a breakdown holds. */
#ifndef CPROF_COMMON_QUERY_OVERVIEW_BREAKDOWN_LINE_H
#define CPROF_COMMON_QUERY_OVERVIEW_BREAKDOWN_LINE_H

#include "common/query/code_frame.h"
#include "common/query/report.h"

enum breakdown_kind {
    BREAKDOWN_CODE, /* on a CPU, outside traced calls and annotations */
    BREAKDOWN_ANNOTATED,
    BREAKDOWN_CALL,
    BREAKDOWN_WAIT, /* without a row: the sleep of a thread that runs under OpenMP */
    BREAKDOWN_QUEUE,
    BREAKDOWN_THROTTLED,
    BREAKDOWN_OWN,       /* cprof's code, where no call's duration covers it */
    BREAKDOWN_ELSEWHERE, /* with the kernel's totals: asleep outside traced calls */
    BREAKDOWN_KINDS,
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

struct breakdown_line {
    enum breakdown_kind kind;
    uint64_t ns;
    struct row *row; /* of report.overview, for a call, a wait or an annotation */
    /* For code; for a row, the heaviest code inside it. May be NULL. */
    const struct code_use *code;
    uint64_t cpu_ns; /* of a row, by the samples */
};

struct breakdown {
    struct list lines;            /* longest first; they add up to the group's life */
    uint64_t ns[BREAKDOWN_KINDS]; /* their sums */
};

/* Whether a long call of it can only have been held up, as a lock's and a scope's need not. */
static inline bool function_never_sleeps(const struct function *function)
{
    return (function->flags & (OP_NEVER_BLOCKS | OP_ACQUIRES)) == OP_NEVER_BLOCKS &&
           !function_is_annotation(function);
}

/* The life less its idle waits and its time on the run queue. */
static inline uint64_t breakdown_working_ns(const struct breakdown *breakdown)
{
    const uint64_t *ns = breakdown->ns;
    return ns[BREAKDOWN_CODE] + ns[BREAKDOWN_ANNOTATED] + ns[BREAKDOWN_CALL] + ns[BREAKDOWN_OWN] +
           ns[BREAKDOWN_ELSEWHERE];
}

#endif
