/* Stands in for the vendors' libraries. It prints each call, and its results are its own. */
#include <stdio.h>
#include <string.h>

#include "tests/workloads/annotate/vendor.h"

static int level = 10;
static uint64_t last_id = 0xfedcba9876543210;

void roctxMarkA(const char *message)
{
    printf("mark %s\n", message);
}

int roctxRangePushA(const char *message)
{
    printf("push %s\n", message);
    return level++;
}

int roctxRangePop(void)
{
    return --level;
}

uint64_t roctxRangeStartA(const char *message)
{
    printf("start %s\n", message);
    return ++last_id;
}

void roctxRangeStop(uint64_t id)
{
    printf("stop %llx\n", (unsigned long long)id);
}

void *amdDomainCreate(const char *name)
{
    return strdup(name);
}

uint64_t *amdStringHandleCreate(const char *name)
{
    return (uint64_t *)strdup(name);
}

void AMDTaskBegin(const char *function, const char *file, int line, const void *domain,
                  unsigned task_id, unsigned parent_id, const uint64_t *name)
{
    printf("begin %s %s %d %s %u %u %s\n", function, file, line, (const char *)domain, task_id,
           parent_id, (const char *)name);
}

void AMDTaskEnd(const char *function, const char *file, int line, const void *domain)
{
    printf("end %s %s %d %s\n", function, file, line, (const char *)domain);
}

bool amdProfilePauseImpl(void)
{
    return puts("pause") < 0;
}

bool amdProfileResumeImpl(void)
{
    return puts("resume") >= 0;
}

bool amdProfileStrictPauseImpl(void)
{
    return puts("strict pause") >= 0;
}

bool amdProfileStrictResumeImpl(void)
{
    return puts("strict resume") < 0;
}
