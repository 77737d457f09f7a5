#include "preload/thread/thread.h"

#include <sys/prctl.h>
#include <time.h>

#include "common/base/kernel.h"
#include "common/base/nanoseconds.h"
#include "common/format/pause.h"
#include "preload/profile/clock.h"
#include "preload/profile/gap.h"
#include "preload/profile/mapping.h"
#include "preload/profile/process.h"
#include "preload/profile/takeover.h"
#include "preload/sys/confine.h"
#include "preload/sys/environment.h"
#include "preload/thread/descriptor_turns.h"
#include "preload/thread/lane.h"
#include "preload/thread/throttling.h"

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
    bool is_first = thread->tid == process->pid;
    uint64_t computed_ns = now && !is_first ? nanoseconds_from_kernel(CLOCK_THREAD_CPUTIME_ID) : 0;
    uint64_t resumed_ns = pause_end_ns(process, now_ns);
    if (resumed_ns + computed_ns > now_ns)
        computed_ns = now_ns > resumed_ns ? now_ns - resumed_ns : 0;
    uint64_t computed = clock_from_ns(computed_ns), paused_ns = pause_total_ns(process, now_ns);
    thread->start_ticks =
        !is_first && now > process->start_ticks + computed ? now - computed : process->start_ticks;
    thread->start_paused_ns += paused_ns - thread->end_paused_ns;
    thread->end_paused_ns = paused_ns;
}

struct profile_thread *thread_add(struct profile_process *process, int tid, uint32_t index,
                                  const struct profile_thread *outer)
{
    /* Each call writes to it, so it shares no cache line. */
    profile_ref ref =
        store_claim(&mapping_store, (sizeof(struct profile_thread) + 63) & -64, 64, STORE_DETAIL);
    if (!ref)
        return NULL;
    struct profile_thread *thread = mapping_at(ref);
    thread->tid = tid;
    thread->index = index;
    thread->tenancy = process->merged;
    thread->start_ticks = outer ? outer->start_ticks : process->start_ticks;
    if (outer)
        thread->flags = THREAD_INTERRUPTS;
    else if (tid != process->pid)
        date_calling_thread(thread, process);
    store_push(&process->threads, &thread->next, ref);
    return thread;
}

void thread_merge(struct profile_thread *thread, const struct profile_process *process, int tid)
{
    thread->merged++;
    if (thread->end_ticks > thread->start_ticks)
        thread->merged_ticks += thread->end_ticks - thread->start_ticks;
    thread->tid = tid;
    date_calling_thread(thread, process);
    thread->end_ticks = 0;
    thread->flags &= ~(uint32_t)(THREAD_ENDED | THREAD_HAS_IO);
}

/* A reader cannot tell which program came before one that shares its entry, so the time that
 * loading took is booked here. More than loading could take was an unknown program's. */
static void book_loading(struct profile_thread *thread)
{
    enum { LONGEST_NS = 50000000 };
    uint64_t loading_ns = thread->earlier_cpu_ns - takeover_cpu_before_exec(process_self);
    thread->earlier_cpu_ns = 0;
    if (loading_ns > LONGEST_NS)
        return;
    thread->cpu_ns += loading_ns;
    thread->merged_ticks += clock_from_ns(loading_ns);
}

void thread_start_totals(struct lane *lane)
{
    bool follows_exec = lane->tid == process_pid && !process_self->forked;
    if (totals_start(&lane->totals, lane->thread, lane->tid, follows_exec))
        descriptor_turn_try(totals_read_earlier, &lane->totals);
    lane->totals.lacks_io = follows_exec && lane->is_shared;
    if (follows_exec && lane->is_shared)
        book_loading(lane->thread);
}

static void read_files_for_sample(void *totals)
{
    clock_refine(clock_now());
    throttling_watch();
    totals_read_files(totals);
}

bool thread_refresh_totals(struct lane *lane)
{
    if (!totals_read(&lane->totals))
        return false;
    if (totals_files_are_due(&lane->totals))
        descriptor_turn_try(read_files_for_sample, &lane->totals);
    return true;
}

static void read_files(struct lane *lane)
{
    if (descriptor_turn_run(totals_read_files, &lane->totals) || confine_state() ||
        lane->thread->merged)
        return;
    TEXT_LOCAL(subject, 80);
    text_format(&subject, "any IO of %.40s around the wrappers", environment_program());
    gap_note(
        GAP_UNTRACED_CALLS, subject.bytes,
        "could not be looked for: as a thread ended, another was blocked in opening or closing "
        "a descriptor");
}

static void read_totals(struct lane *lane)
{
    /* Reading procfs would be a large part of a shorter life, which cannot have done much IO. */
    enum { LEAST_NS_FOR_FILES = 2000000 };
    totals_read(&lane->totals);
    uint64_t now = clock_now(), start = lane->totals.start_ticks;
    if (now > start && clock_to_ns(now - start) > LEAST_NS_FOR_FILES)
        read_files(lane);
}

void thread_read_totals(struct lane *lane)
{
    if (!(lane->thread->flags & (THREAD_ENDED | THREAD_INTERRUPTS)))
        read_totals(lane);
}

void thread_end(struct lane *lane)
{
    struct profile_thread *thread = lane->thread;
    if (thread->flags & (THREAD_ENDED | THREAD_INTERRUPTS))
        return;
    read_totals(lane);
    thread->end_ticks = clock_now();
    if (thread->end_ticks)
        thread->end_paused_ns = pause_total_ns(lane_process(), clock_moment_ns(thread->end_ticks));
}

void thread_gone(struct profile_thread *thread)
{
    if (!thread->end_ticks)
        thread->end_ticks = thread->start_ticks;
    thread->flags |= THREAD_ENDED;
}
