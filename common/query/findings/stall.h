/* A thread that was getting on, and was then held up in one call, or between two. */
#ifndef CPROF_COMMON_QUERY_FINDINGS_STALL_H
#define CPROF_COMMON_QUERY_FINDINGS_STALL_H

#include "common/query/code_frame.h"
#include "common/query/report.h"

struct stall {
    struct slow_call slow;         /* between calls, it has no function */
    const struct code_frame *code; /* what ran there; may be NULL */
};

void stall_find(struct report *report);

#endif
