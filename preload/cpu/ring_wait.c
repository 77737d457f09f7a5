#include "preload/cpu/ring_wait.h"

#include <errno.h>
#include <fcntl.h>
#include <linux/io_uring.h>
#include <string.h>
#include <sys/syscall.h>

#include "common/base/kernel.h"
#include "common/base/text.h"
#include "preload/arch/signals.h"

enum { MOST_ENTRIES = 1 << 16, ALL_FLAGS = 0xff };

static bool is_ring(long descriptor)
{
    static const char name[] = "anon_inode:[io_uring]";
    char target[sizeof name];
    TEXT_LOCAL(link, 48);
    text_format(&link, "/proc/thread-self/fd/%d", (int)descriptor);
    return KERNEL(readlinkat, AT_FDCWD, link.bytes, target, sizeof target) == sizeof name - 1 &&
           !memcmp(target, name, sizeof name - 1);
}

/* The arguments are a ring, the entries to submit and to wait for, and flags. */
static bool is_ring_wait(const struct arch_ended_call *call)
{
    const unsigned long *arguments = call->arguments;
    bool waits = arguments[1] <= MOST_ENTRIES && arguments[2] - 1 < MOST_ENTRIES &&
                 arguments[3] <= ALL_FLAGS && arguments[3] & IORING_ENTER_GETEVENTS;
    return waits &&
           (call->number < 0 ? is_ring((long)arguments[0]) : call->number == SYS_io_uring_enter);
}

/* One that the program will get next would have ended the wait too. */
static bool signal_follows(const ucontext_t *context)
{
    uint64_t pending = 0, blocked;
    memcpy(&blocked, &context->uc_sigmask, sizeof blocked);
    return KERNEL(rt_sigpending, &pending, sizeof pending) || pending & ~blocked;
}

bool ring_wait_mend(ucontext_t *context)
{
    struct arch_ended_call call;
    if (!arch_find_ended_call(context, &call) || !is_ring_wait(&call))
        return false;
    if (call.result == -EINTR && !signal_follows(context))
        arch_repeat_call(context, SYS_io_uring_enter);
    return true;
}
