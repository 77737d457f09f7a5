#include "common/settings/settings.h"

#include <inttypes.h>
#include <string.h>

#include "common/settings/rank.h"
#include "tests/unit/check.h"

#define ENVIRONMENT(...) ((char *[]){__VA_ARGS__, NULL})
#define GOOD(...) parse(ENVIRONMENT(__VA_ARGS__), 0)

static char complaint[256];
static int complaints;

static void complain(const char *line)
{
    snprintf(complaint, sizeof complaint, "%s", line);
    complaints++;
}

static struct settings parse(char **environment, int expected_complaints)
{
    struct settings settings;
    complaints = 0;
    settings_parse(&settings, environment, complain);
    CHECK(complaints == expected_complaints);
    return settings;
}

static bool is_default(struct settings s)
{
    return !*s.trace && !*s.only && !*s.skip && !*s.output && !*s.report && !*s.log &&
           !s.no_report && !s.paused && !s.verbose && s.depth == UINT32_MAX &&
           s.timing == TIMING_ALL && s.stacks_ns == SETTINGS_NO_STACKS && !s.timeline_bytes &&
           s.max_size_bytes == 1 << 30;
}

static void test_defaults(void)
{
    CHECK(is_default(parse(NULL, 0)));
    CHECK(is_default(GOOD("C", "CPROF_DEPTH=", "CPROF_ONLY= , ", "CPROF_DEPTHS=x", "CPROF_DEPTH")));
    CHECK(is_default(GOOD("CPROF_REPORT=STDERR", "CPROF_STACKS=Off", "CPROF_TIMELINE=0",
                          "CPROF_DEPTH=All", "CPROF_PAUSED=no", "CPROF_LOG=stderr")));
}

static void test_values_as_people_type_them(void)
{
    CHECK(GOOD("CPROF_TIMING= Sampled ").timing == TIMING_SAMPLED);
    CHECK(GOOD("CPROF_REPORT=None ").no_report);
    CHECK(GOOD("CPROF_PAUSED=TRUE").paused);
    CHECK(GOOD("CPROF_VERBOSE= -1").verbose == -1);
    CHECK(GOOD("CPROF_DEPTH=2", "CPROF_DEPTH=3").depth == 2);
    CHECK(GOOD("CPROF_STACKS=0").stacks_ns == 0);
    CHECK(GOOD("CPROF_STACKS=1.5 MS").stacks_ns == 1500000);
    CHECK(GOOD("CPROF_STACKS=.25\u00b5s").stacks_ns == 250);
    CHECK(GOOD("CPROF_TIMELINE=16 MiB").timeline_bytes == 16 << 20);
    CHECK(GOOD("CPROF_TIMELINE=1m").max_size_bytes == UINT64_C(16) << 30);
    CHECK(GOOD("CPROF_TIMELINE=1m", "CPROF_MAX_SIZE=0.5g").max_size_bytes == 1 << 29);
    CHECK(!strcmp(GOOD("CPROF_OUTPUT= 100%%/%e").output, " 100%%/%e"));
}

static void test_bad_values(void)
{
    static char *const entries[] = {
        "CPROF_VERBOSE=4",
        "CPROF_DEPTH=0",
        "CPROF_DEPTH=-1",
        "CPROF_DEPTH=2x",
        "CPROF_PAUSED=maybe",
        "CPROF_TIMING=fast",
        "CPROF_STACKS=5",
        "CPROF_STACKS=ms",
        "CPROF_STACKS=1.2.s",
        "CPROF_TIMELINE=16",
        "CPROF_TIMELINE=1T",
        "CPROF_MAX_SIZE=33G",
        "CPROF_REPORT=stdout",
        "CPROF_LOG=-",
        "CPROF_OUTPUT=a%",
        "CPROF_OUTPUT=%x",
        "CPROF_ONLY=@flie",
        "CPROF_SKIP=lib:",
        "CPROF_STACKS=99999999999999999999ns",
        "CPROF_MAX_SIZE=17179869185G",
    };
    for (size_t i = 0; i < sizeof entries / sizeof *entries; i++) {
        CHECK(is_default(parse(ENVIRONMENT(entries[i]), 1)));
        CHECK(strstr(complaint, strchr(entries[i], '=') + 1) && strstr(complaint, "accepted: "));
    }
    parse(ENVIRONMENT("CPROF_TRACE=read,@nett,write"), 1);
    CHECK(strstr(complaint, "'@nett' for CPROF_TRACE") && strstr(complaint, "@process"));
}

static void test_random_durations(void)
{
    srand(2);
    for (int round = 0; round < 20000; round++) {
        uint64_t ns = (uint64_t)rand() * (uint64_t)(rand() % 100000);
        char entry[64];
        snprintf(entry, sizeof entry, "CPROF_STACKS=%" PRIu64 ".%09" PRIu64 "s", ns / 1000000000,
                 ns % 1000000000);
        CHECK(GOOD(entry).stacks_ns == ns);
    }
}

static bool ranked(char **environment, int number, int count, const char *job)
{
    struct rank rank;
    rank_find(&rank, environment);
    return rank.rank == number && rank.count == count && !strcmp(rank.job, job);
}

static void test_ranks(void)
{
    CHECK(ranked(NULL, -1, 0, ""));
    CHECK(ranked(ENVIRONMENT("SLURM_JOB_ID=9", "PMI_RANK=x"), -1, 0, ""));
    CHECK(ranked(ENVIRONMENT("PMI_RANK=1", "PMI_SIZE=2"), 1, 2, ""));
    CHECK(ranked(ENVIRONMENT("PMI_ID=1", "PMI_PORT=node:1"), 1, 0, ""));
    CHECK(ranked(ENVIRONMENT("SLURM_PROCID=0", "SLURM_NTASKS=4", "SLURMD_NODENAME=a"), -1, 0, ""));
    CHECK(ranked(ENVIRONMENT("SLURM_PROCID=1", "SLURM_STEP_ID=0", "SLURMD_NODENAME=a"), 1, 0, "0"));
    CHECK(ranked(ENVIRONMENT("PMI_RANK=1", "MPI_LOCALNRANKS=2", "SLURM_JOB_ID=9"), 1, 0, "9+"));
    CHECK(rank_job_is_one_launch("9.1") && !rank_job_is_one_launch("9+") &&
          !rank_job_is_one_launch(""));
    CHECK(ranked(ENVIRONMENT("PMIX_RANK=3", "PMIX_NAMESPACE=n"), 3, 0, "n"));
    CHECK(ranked(ENVIRONMENT("SLURM_PROCID=2", "SLURM_NTASKS=8", "SLURM_STEP_NUM_TASKS=4",
                             "SLURM_JOB_ID=9", "SLURM_STEP_ID=1"),
                 2, 4, "9.1"));
    CHECK(
        ranked(ENVIRONMENT("SLURM_PROCID=0", "SLURM_NTASKS=2", "SLURM_JOB_ID=9", "SLURM_STEP_ID=1",
                           "OMPI_COMM_WORLD_RANK=0", "OMPI_COMM_WORLD_SIZE=6", "PMIX_NAMESPACE=77"),
               0, 6, "9.77"));
}

int main(void)
{
    test_defaults();
    test_values_as_people_type_them();
    test_bad_values();
    test_random_durations();
    test_ranks();
    return 0;
}
