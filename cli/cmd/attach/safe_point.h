/* Which thread to borrow, and whether it may call into the loader and the library where it is. */
#ifndef CPROF_CLI_CMD_ATTACH_SAFE_POINT_H
#define CPROF_CLI_CMD_ATTACH_SAFE_POINT_H

#include "cli/cmd/attach/backtrace.h"

/* What a stop would do to a thread, from the least to the most. */
enum stop_effect {
    STOP_UNSEEN,   /* its call goes on as if nothing had happened */
    STOP_RUNNING,  /* it is not blocked now, but may be by the time of the stop */
    STOP_PROLONGS, /* its call's timeout starts again */
    STOP_HARMS,    /* its call would return early, with part of its work done */
};

enum stop_effect safe_point_effect(pid_t tid, const struct sighting *seen);

/* What the thread is to call. */
enum errand_kind {
    ERRAND_LOADS,       /* the loader and the allocator */
    ERRAND_SIGNAL_SAFE, /* only what a signal handler could */
    ERRAND_NOTHING,
};

enum { SAFE_POINT_FUNCTIONS = 96 };

/* What is worked out before a thread is stopped. */
struct safe_point_rules {
    struct host *host;
    enum errand_kind kind;
    unsigned count;
    struct {
        uint64_t start, size;
    } functions[SAFE_POINT_FUNCTIONS]; /* in which a thread must not be */
};

void safe_point_prepare(struct safe_point_rules *rules, struct host *host, enum errand_kind kind);

/* Adds code in which a thread must not be. */
void safe_point_forbid(struct safe_point_rules *rules, uint64_t start, uint64_t size);

/* NULL if a stopped thread can run the errand. Else where it is: "inside the allocator". */
const char *safe_point_obstacle(const struct safe_point_rules *rules, pid_t tid,
                                const struct sighting *seen,
                                const struct user_regs_struct *general);

#endif
