/* A handler runs with more signals blocked than the code that it interrupted. So the mask at each
 * guarded call is compared with the mask at the end. */
#include "preload/thread/open_guard.h"

#include "preload/profile/gap.h"
#include "preload/sys/signals.h"
#include "preload/thread/lane.h"

/* The kernel's frame and the red zone put a handler at least this far down the stack, if it is on
 * the same stack at all. Nearer calls need no look at the mask. */
enum { SIGNAL_FRAME_BYTES = 1024 };

static THREAD_LOCAL bool raised;
static THREAD_LOCAL uint64_t ever_blocked;

/* Empty where seccomp keeps us from asking. */
static uint64_t blocked_now(void)
{
    uint64_t mask = signals_block(0);
    return mask == SIGNALS_ALL ? 0 : mask;
}

void open_guard_raise(void)
{
    ever_blocked = 0;
    raised = true;
    guard_raise();
}

void open_guard_note_call(uintptr_t position)
{
    if (raised && lane_locals.guard == 1 &&
        lane_locals.guard_position - position >= SIGNAL_FRAME_BYTES)
        ever_blocked |= blocked_now();
}

static NOINLINE void note_interruption(const char *subject)
{
    if (ever_blocked & ~blocked_now())
        gap_note(
            GAP_UNTRACED_CALLS, subject,
            "a signal handler made them, and they were guarded with the code that it interrupted");
}

void open_guard_lower(const char *subject)
{
    guard_lower();
    raised = false;
    if (UNLIKELY(ever_blocked))
        note_interruption(subject);
}
