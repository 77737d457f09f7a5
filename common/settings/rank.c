#include "common/settings/rank.h"

#include <string.h>

#include "common/base/quantity.h"
#include "common/base/text.h"
#include "common/settings/settings.h"

/* Ends the name of a job of which only the allocation is known. */
#define ANY_LAUNCH "+"

static const struct launcher {
    char rank[24], count[24];
} launchers[] = {
    {"OMPI_COMM_WORLD_RANK", "OMPI_COMM_WORLD_SIZE"},
    {"PMI_RANK", "PMI_SIZE"},
    {"PMI_ID", "PMI_SIZE"},
    {"PMIX_RANK", "SLURM_STEP_NUM_TASKS"},
    {"SLURM_PROCID", "SLURM_STEP_NUM_TASKS"}, /* last */
};

/* Spares the usual process a search for each variable. */
static bool may_be_in_job(char *const *environment)
{
    for (; environment && *environment; environment++) {
        const char *name = *environment;
        if ((name[0] == 'O' || name[0] == 'P') && name[1] == 'M')
            return true;
        if (name[0] == 'S' && name[1] == 'L')
            return true;
    }
    return false;
}

static int32_t number_in(char *const *environment, const char *name)
{
    const char *value = settings_variable(environment, name);
    uint64_t number;
    return value && quantity_count(value, &number) && number < INT32_MAX ? (int32_t)number : -1;
}

/* Slurm's ids alone would not tell apart two mpiruns in one allocation, so all that are set count.
 */
static void find_job(struct rank *rank, char *const *environment, bool by_slurm)
{
    static const char names[][24] = {"SLURM_JOB_ID", "SLURM_STEP_ID", "PMIX_NAMESPACE",
                                     "OMPI_MCA_ess_base_jobid", "PMI_JOBID"};
    enum { STEP = 1 };
    struct text job = {.bytes = rank->job, .capacity = sizeof rank->job};
    for (size_t i = 0; i < sizeof names / sizeof *names; i++) {
        const char *value = settings_variable(environment, names[i]);
        /* Under mpirun, ranks on the first node run outside the step that starts the others. */
        if (!value || (i == STEP && !by_slurm))
            continue;
        text_format(&job, "%s%s", job.size ? "." : "", value);
        if (i > STEP)
            return;
    }
    if (job.size && !by_slurm)
        text_add(&job, ANY_LAUNCH);
}

bool rank_job_is_one_launch(const char *job)
{
    return job && *job && job[strlen(job) - 1] != *ANY_LAUNCH;
}

/* A batch script, or the shell of an allocation, is given the number of a task without being one.
 */
static bool is_outside_steps(char *const *environment)
{
    return settings_variable(environment, "SLURMD_NODENAME") &&
           number_in(environment, "SLURM_STEP_ID") < 0;
}

void rank_find(struct rank *rank, char *const *environment)
{
    rank->rank = -1;
    rank->count = 0;
    rank->job[0] = '\0';
    if (!may_be_in_job(environment))
        return;
    size_t known = sizeof launchers / sizeof *launchers - is_outside_steps(environment);
    for (size_t i = 0; i < known; i++) {
        rank->rank = number_in(environment, launchers[i].rank);
        if (rank->rank < 0)
            continue;
        int32_t count = number_in(environment, launchers[i].count);
        if (count < 0)
            count = number_in(environment, "SLURM_NTASKS");
        rank->count = count > rank->rank ? count : 0;
        find_job(rank, environment,
                 rank->rank == number_in(environment, "SLURM_PROCID") &&
                     !settings_variable(environment, launchers[0].rank) &&
                     !settings_variable(environment, "MPI_LOCALNRANKS"));
        return;
    }
}
