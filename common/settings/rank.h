/* A process's place in an MPI or Slurm job, from what its launcher put in the environment. */
#ifndef CPROF_COMMON_SETTINGS_RANK_H
#define CPROF_COMMON_SETTINGS_RANK_H

#include <stdbool.h>
#include <stdint.h>

struct rank {
    int32_t rank;  /* -1 outside a job */
    int32_t count; /* 0 when the launcher does not say */
    char job[96];  /* the same for all ranks of one launch; "" when the launcher does not say */
};

/* Open MPI's, MPICH's and PMIx's variables come before Slurm's: mpirun inside an allocation leaves
 * Slurm's describing its daemons. Async-signal-safe. */
void rank_find(struct rank *rank, char *const *environment);

/* Whether a job's name, which may be NULL, tells its launch from the next in the same place. */
bool rank_job_is_one_launch(const char *job);

#endif
