#include "preload/wrap/waits/file_lock.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/file.h>
#include <sys/resource.h>
#include <unistd.h>

#include "common/base/kernel.h"
#include "common/format/waiting.h"
#include "preload/profile/clock.h"

/* How often the thread has slept, which being preempted is not; -1 if that is not known. */
static NOINLINE long count_sleeps(void)
{
    struct rusage usage;
    return KERNEL(getrusage, RUSAGE_THREAD, &usage) ? -1 : usage.ru_nvcsw;
}

static bool may_wait(const struct wrap_call *call)
{
    int command = (int)call->arguments[1];
    if (call->probe.op == CATALOG_flock)
        return command == LOCK_SH || command == LOCK_EX;
    if (call->probe.op == CATALOG_lockf)
        return command == F_LOCK;
    return command == F_SETLKW || command == F_OFD_SETLKW;
}

enum suspicion file_lock_suspect(struct wrap_call *call)
{
    if (LIKELY(!may_wait(call)))
        return SUSPECT_NOTHING;
    call->sleeps = count_sleeps();
    return SUSPECT_FILE_LOCK;
}

bool file_lock_confirm(const struct wrap_call *call)
{
    uint64_t start = call->verdict == PROBE_OPEN ? call->token.start_ticks : 0;
    if ((call->result.outcome && call->result.outcome != EINTR) ||
        (start && clock_to_ns(clock_now() - start) < WAITING_LEAST_NS))
        return false;
    return call->sleeps < 0 ? start != 0 : count_sleeps() != call->sleeps;
}
