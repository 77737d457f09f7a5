/* A program, or a library for host.c, that carries ROCTx and uProf annotations. */
#include "tests/workloads/annotate/cases.h"
#include "tests/workloads/annotate/vendor.h"

static void *stop_range(void *id)
{
    roctxRangeStop(*(uint64_t *)id);
    return NULL;
}

int tour(void)
{
    printf("level %d\n", roctxRangePushA("outer"));
    printf("level %d\n", roctxRangePushA("inner"));
    roctxMarkA("here");
    printf("level %d\n", roctxRangePop());
    printf("level %d\n", roctxRangePop());
    uint64_t id = roctxRangeStartA("span");
    sleep_ms(2);
    run_thread(stop_range, &id);

    void *domain = amdDomainCreate("io");
    AMDTaskBegin("tour", "solver.f90", 77, domain, 1, 2, amdStringHandleCreate("load"));
    touch();
    printf("result %d\n", amdProfilePauseImpl());
    touch();
    printf("result %d\n", amdProfileResumeImpl());
    touch();
    printf("result %d\n", amdProfileStrictPauseImpl());
    touch();
    printf("result %d\n", amdProfileStrictResumeImpl());
    touch();
    AMDTaskEnd("tour", "solver.f90", 99, domain);
    return 0;
}

#ifndef LIBRARY
int main(void)
{
    return tour();
}
#endif
