#include "preload/thread/thread.h"

#include <string.h>
#include <sys/prctl.h>
#include <time.h>

#include "common/base/kernel.h"
#include "common/base/nanoseconds.h"
#include "common/format/identity.h"
#include "common/format/pause.h"
#include "preload/profile/clock.h"
#include "preload/profile/gap.h"
#include "preload/profile/mapping.h"
#include "preload/sys/confine.h"
#include "preload/sys/environment.h"
#include "preload/sys/file.h"
#include "preload/thread/descriptor_turns.h"
#include "preload/thread/lane.h"

void thread_read_name(struct profile_thread *thread)
{
    KERNEL(prctl, PR_GET_NAME, thread->name);
}

/* A thread may have computed for long before its first call; shares of its time must count that,
 * back to the end of a pause. */
static void date_calling_thread(struct profile_thread *thread,
                                const struct profile_process *process)
{
    uint64_t now = clock_now(), now_ns = clock_moment_ns(now);
    uint64_t computed_ns = now ? nanoseconds_from_kernel(CLOCK_THREAD_CPUTIME_ID) : 0;
    uint64_t resumed_ns = pause_end_ns(process, now_ns);
    if (resumed_ns + computed_ns > now_ns)
        computed_ns = now_ns > resumed_ns ? now_ns - resumed_ns : 0;
    uint64_t computed = clock_from_ns(computed_ns), paused_ns = pause_total_ns(process, now_ns);
    thread->start_ticks =
        now > process->start_ticks + computed ? now - computed : process->start_ticks;
    thread->start_paused_ns += paused_ns - thread->end_paused_ns;
    thread->end_paused_ns = paused_ns;
}

struct profile_thread *thread_add(struct profile_process *process, int tid, uint32_t index,
                                  const struct profile_thread *outer)
{
    profile_ref ref =
        store_claim(&mapping_store, sizeof(struct profile_thread), PROFILE_REF_UNIT, STORE_DETAIL);
    if (!ref)
        return NULL;
    struct profile_thread *thread = mapping_at(ref);
    thread->tid = tid;
    thread->index = index;
    thread->start_ticks = outer ? outer->start_ticks : process->start_ticks;
    if (outer)
        thread->flags = THREAD_INTERRUPTS;
    else if (tid != process->pid)
        date_calling_thread(thread, process);
    thread_read_name(thread);
    store_push(&process->threads, &thread->next, ref);
    return thread;
}

void thread_merge(struct profile_thread *thread, int tid)
{
    thread->merged++;
    if (thread->end_ticks > thread->start_ticks)
        thread->merged_ticks += thread->end_ticks - thread->start_ticks;
    thread->tid = tid;
    date_calling_thread(thread, lane_process());
    thread->end_ticks = 0;
    thread->flags &= ~(uint32_t)(THREAD_ENDED | THREAD_HAS_IO);
}

static uint64_t number_after(const char *text, const char *label)
{
    const char *at = strstr(text, label);
    uint64_t number = 0;
    for (at = at ? at + strlen(label) : ""; *at >= '0' && *at <= '9'; at++)
        number = number * 10 + (uint64_t)(*at - '0');
    return number;
}

static bool read_task_file(int tid, const char *name, char *bytes, size_t size)
{
    TEXT_LOCAL(path, 48);
    if (lane_locals.own && lane_locals.own->tid == tid)
        text_format(&path, "/proc/thread-self/%s", name);
    else if (!identity_outer_pid()) /* else /proc knows the thread by another number */
        text_format(&path, "/proc/self/task/%d/%s", tid, name);
    else
        return false;
    return file_read(path.bytes, bytes, size) > 0;
}

static void read_totals(void *entry)
{
    struct profile_thread *thread = entry;
    char totals[96];
    if (!read_task_file(thread->tid, "io", totals, sizeof totals))
        return;
    thread->io_read_bytes = number_after(totals, "rchar: ");
    thread->io_written_bytes = number_after(totals, "wchar: ");
    thread->flags |= THREAD_HAS_IO;
    if (!read_task_file(thread->tid, "schedstat", totals, sizeof totals))
        return;
    uint64_t wait_us = number_after(totals, " ") / 1000;
    thread->cpu_wait_us = wait_us < UINT32_MAX ? (uint32_t)wait_us : UINT32_MAX;
}

static void check_io(struct profile_thread *thread)
{
    if (descriptor_turn_run(read_totals, thread) || confine_state())
        return;
    TEXT_LOCAL(subject, 80);
    text_format(&subject, "any IO of %.40s around the wrappers", environment_program());
    gap_note(
        GAP_UNTRACED_CALLS, subject.bytes,
        "could not be looked for: as a thread ended, another was blocked in opening or closing "
        "a descriptor");
}

void thread_end(struct profile_thread *thread)
{
    /* Reading procfs would be a large part of a shorter life, which cannot have done much IO. */
    enum { LEAST_NS_FOR_IO = 2000000 };
    if (thread->flags & (THREAD_ENDED | THREAD_INTERRUPTS))
        return;
    thread->end_ticks = clock_now();
    if (thread->end_ticks)
        thread->end_paused_ns = pause_total_ns(lane_process(), clock_moment_ns(thread->end_ticks));
    if (thread->end_ticks > thread->start_ticks && !thread->merged &&
        clock_to_ns(thread->end_ticks - thread->start_ticks) > LEAST_NS_FOR_IO)
        check_io(thread);
}

void thread_gone(struct profile_thread *thread)
{
    if (!thread->end_ticks)
        thread->end_ticks = thread->start_ticks;
    thread->flags |= THREAD_ENDED;
}
