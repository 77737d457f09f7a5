/* Names for generated code, from the /tmp/perf-PID.map files that JIT compilers write on request.
 * Anyone can create such a file, so one counts only if it fits its process. */
#ifndef CPROF_CLI_MODEL_DEBUG_PERF_MAP_H
#define CPROF_CLI_MODEL_DEBUG_PERF_MAP_H

#include "common/query/names.h"

/* Zero is empty. Everything is kept in the pool of the `names` that the functions are given. */
struct perf_maps {
    struct list processes; /* struct code_owner */
    size_t opened;         /* how many of them have had their file looked for */
    struct map files;      /* those that were read */
    uint64_t bytes;        /* of those files */
    const char *remedy;    /* for code that has no name; may be NULL */
};

/* The process's file is read when a name is next asked for. */
void perf_maps_add_process(struct perf_maps *maps, struct names *names,
                           const struct code_owner *process);

/* Names a place outside any module, or notes in `names` what would. A place does not tell its
 * process, so it gets no name where two files disagree. */
void perf_maps_resolve(struct perf_maps *maps, struct names *names, struct place *place);

#endif
