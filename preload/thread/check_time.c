#include "preload/thread/check_time.h"

#include "common/format/cost.h"
#include "preload/profile/clock.h"
#include "preload/profile/gate.h"
#include "preload/profile/intern.h"

/* The interval is a prime number, so that no loop of the program's keeps in step with it. A call
 * that takes longer than the limit was interrupted. */
enum { INTERVAL = 61, LONGEST_NS = 2000 };

uint64_t check_time_begin(void)
{
    static THREAD_LOCAL uint32_t checks;
    return ++checks % INTERVAL || !gate.ready ? 0 : clock_now();
}

void check_time_end(uint64_t start_ticks)
{
    if (LIKELY(!start_ticks))
        return;
    uint64_t ns = clock_to_ns(clock_now() - start_ticks);
    check_time_add(PROFILE_SECTION_CHECKS, (ns < LONGEST_NS ? ns : LONGEST_NS) * INTERVAL);
}

void check_time_add(const char *section_name, uint64_t ns)
{
    struct profile_section *section = intern_section(section_name, sizeof(uint64_t));
    if (section)
        __atomic_fetch_add(section->data, ns, __ATOMIC_RELAXED);
}
