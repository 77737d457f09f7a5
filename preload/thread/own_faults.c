#include "preload/thread/own_faults.h"

#include <sys/resource.h>

#include "common/base/amounts.h"
#include "common/base/kernel.h"
#include "preload/sys/compiler.h"

static THREAD_LOCAL uint64_t ours, count_before;
static THREAD_LOCAL bool is_measuring;

/* A CPU sample is often due as the pages have come, and its handler may need more of them. So each
 * call settles what was open. */
void own_faults_measure(bool begins)
{
    /* This runs at the deepest point of a probe, on a stack that may be small. */
    static THREAD_LOCAL struct rusage usage;
    if (KERNEL(getrusage, RUSAGE_THREAD, &usage)) {
        is_measuring = false;
        return;
    }
    if (is_measuring)
        ours += excess_of((uint64_t)usage.ru_majflt, count_before);
    count_before = (uint64_t)usage.ru_majflt;
    SIGNAL_FENCE();
    is_measuring = begins;
}

uint64_t own_faults_leave_out(uint64_t kernel_count)
{
    return excess_of(is_measuring ? count_before : kernel_count, ours);
}

void own_faults_forget(void)
{
    ours = 0;
    is_measuring = false;
}
