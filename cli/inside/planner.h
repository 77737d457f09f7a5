/* The process that answers a run's requests for plans, as common/format/plan.h describes. */
#ifndef CPROF_CLI_INSIDE_PLANNER_H
#define CPROF_CLI_INSIDE_PLANNER_H

#include <limits.h>
#include <stdbool.h>
#include <sys/types.h>

struct planner {
    pid_t pid; /* 0 while there is none */
    const char *patterns, *skip;
    char folder[PATH_MAX];
};

/* Starts it and names its folder in the environment, or says why not and returns false. It ends
 * with the caller, however that ends. */
bool planner_start(struct planner *planner, const char *patterns, const char *skip);

/* Ends it, if there is one, and removes its folder. */
void planner_stop(struct planner *planner);

#endif
