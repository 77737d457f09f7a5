#include "preload/thread/totals.h"

#include <string.h>
#include <sys/resource.h>

#include "common/base/amounts.h"
#include "common/base/kernel.h"
#include "common/base/nanoseconds.h"
#include "common/format/identity.h"
#include "common/format/pause.h"
#include "preload/profile/clock.h"
#include "preload/profile/process.h"
#include "preload/sys/file.h"
#include "preload/thread/own_faults.h"
#include "preload/thread/throttling.h"

/* Samples read /proc once early, to see where throttling stands. Then they do so each time that a
 * thread's life has grown by half, within these limits. */
enum { FIRST_FILES_NS = 10000000, LEAST_FILES_NS = 100000000, MOST_FILES_NS = 500000000 };

/* `amount` × part / whole, to within a part in 65,536. */
static uint64_t scale(uint64_t amount, uint64_t part, uint64_t whole)
{
    if (part >= whole)
        return amount;
    unsigned shift = whole >> 32 ? 16 : 0;
    return amount * ((part >> shift << 16) / (whole >> shift)) >> 16;
}

static THREAD_LOCAL const struct totals *own;

/* Only a thread itself can ask for its counts. What cannot be had stays as it is. */
static bool take_reading(const struct totals *totals, struct totals_reading *reading)
{
    struct rusage usage;
    bool is_own = totals == own;
    reading->cpu_ns =
        nanoseconds_from_kernel(is_own ? CLOCK_THREAD_CPUTIME_ID : totals_cpu_clock(totals->tid));
    reading->ticks = clock_now();
    if (reading->ticks && process_self->pause_start_ns)
        reading->paused_ns = pause_total_ns(process_self, clock_moment_ns(reading->ticks));
    if (is_own && !KERNEL(getrusage, RUSAGE_THREAD, &usage)) {
        reading->major_faults +=
            excess_of(own_faults_leave_out((uint64_t)usage.ru_majflt), reading->major_faults);
        reading->sleeps = (uint64_t)usage.ru_nvcsw;
        reading->preemptions = (uint64_t)usage.ru_nivcsw;
    }
    return reading->cpu_ns;
}

static bool read_task_file(struct totals *totals, const char *name, char *bytes, size_t room)
{
    TEXT_LOCAL(path, 48);
    if (totals == own)
        text_format(&path, "/proc/thread-self/%s", name);
    else if (!identity_outer_pid()) /* else /proc knows the thread by another number */
        text_format(&path, "/proc/self/task/%d/%s", totals->tid, name);
    else
        return false;
    long size = file_read(path.bytes, bytes, room);
    if (size > 0 && totals == own)
        totals->own_read_bytes += (uint64_t)size;
    return size > 0;
}

/* 0 if unknown, as on a kernel that does not keep it. */
static uint64_t read_runnable_ns(struct totals *totals)
{
    char line[72];
    return read_task_file(totals, "schedstat", line, sizeof line) ? file_number_after(line, " ")
                                                                  : 0;
}

void totals_read_earlier(void *context)
{
    struct totals *totals = context;
    totals->kernel_runnable_ns = read_runnable_ns(totals);
}

bool totals_start(struct totals *totals, struct profile_thread *thread, int tid, bool follows_exec)
{
    /* With fewer switches behind it, a thread cannot have queued for long. */
    enum { MANY_SWITCHES = 16 };
    own = totals;
    memset(totals, 0, offsetof(struct totals, stalls));
    totals->thread = thread;
    totals->tid = tid;
    totals->start_ticks = totals->latest.ticks = thread->start_ticks;
    totals->latest.paused_ns = thread->end_paused_ns;
    totals->files_due_ticks = totals->start_ticks + clock_from_ns(FIRST_FILES_NS);
    if (!follows_exec || !take_reading(totals, &totals->latest))
        return false;
    thread->earlier_cpu_ns = totals->latest.cpu_ns;
    return totals->latest.sleeps + totals->latest.preemptions >= MANY_SWITCHES;
}

void totals_start_for(struct totals *totals, struct profile_thread *thread, int tid,
                      uint64_t runnable_ns)
{
    const struct totals *callers = own;
    totals_start(totals, thread, tid, false);
    own = callers;
    take_reading(totals, &totals->latest);
    totals->kernel_runnable_ns = runnable_ns;
}

void totals_take_over(struct totals *totals)
{
    struct totals_reading now = totals->latest;
    own = totals;
    take_reading(totals, &now);
    totals->latest.major_faults = now.major_faults;
    totals->latest.sleeps = now.sleeps - 1; /* it may have slept until now */
    totals->latest.preemptions = now.preemptions;
}

static void note_stall(struct totals *totals, const struct totals_reading *now, uint64_t off_ns)
{
    totals->stalls[totals->stall_count++ % TOTALS_STALLS] = (struct totals_stall){
        totals->latest.ticks, now->ticks, (uint32_t)least_of(off_ns / 1000, UINT32_MAX),
        now->sleeps != totals->latest.sleeps};
}

/* What happened in a span that was partly paused is taken to have been spread evenly. */
static void add_reading(struct totals *totals, const struct totals_reading *now)
{
    const struct totals_reading *then = &totals->latest;
    struct profile_thread *thread = totals->thread;
    uint64_t span_ns = clock_to_ns(excess_of(now->ticks, then->ticks));
    uint64_t unpaused_ns = excess_of(span_ns, excess_of(now->paused_ns, then->paused_ns));
    uint64_t cpu_ns = excess_of(now->cpu_ns, then->cpu_ns), off_ns = excess_of(span_ns, cpu_ns);
    totals->off_ns += off_ns;
    cpu_ns = scale(cpu_ns, unpaused_ns, span_ns);
    totals->counted_cpu_ns += cpu_ns;
    thread->cpu_ns += cpu_ns;
    thread->major_faults += scale(now->major_faults - then->major_faults, unpaused_ns, span_ns);
    uint64_t unpaused_off_ns = scale(off_ns, unpaused_ns, span_ns);
    totals->unpaused_off_ns += unpaused_off_ns;
    if (now->preemptions != then->preemptions) {
        note_stall(totals, now, off_ns);
        uint64_t runnable_ns = now->sleeps == then->sleeps ? unpaused_off_ns : 0;
        totals->guessed_ns += runnable_ns;
        thread->runnable_ns += runnable_ns;
    }
    thread->totals_ticks = now->ticks;
    thread->flags |= THREAD_HAS_TOTALS;
    totals->latest = *now;
}

static bool hold(struct totals *totals)
{
    /* Pairs with the release in let_go(). */
    return totals->thread && !__atomic_exchange_n(&totals->is_busy, true, __ATOMIC_ACQUIRE);
}

static void let_go(struct totals *totals)
{
    __atomic_store_n(&totals->is_busy, false, __ATOMIC_RELEASE);
}

bool totals_read(struct totals *totals)
{
    if (!hold(totals))
        return false;
    struct totals_reading now = totals->latest;
    bool taken = take_reading(totals, &now);
    if (taken)
        add_reading(totals, &now);
    let_go(totals);
    return taken;
}

/* Puts the kernel's figure in place of what was guessed since the last one. */
static void correct_runnable(struct totals *totals)
{
    enum { LEAST_OFF_NS = 100000 }; /* less can wait for the next time */
    uint64_t kernel_ns = totals->off_ns < LEAST_OFF_NS ? 0 : read_runnable_ns(totals);
    if (!kernel_ns)
        return;
    uint64_t true_ns =
        scale(least_of(excess_of(kernel_ns, totals->kernel_runnable_ns), totals->off_ns),
              totals->unpaused_off_ns, totals->off_ns);
    totals->thread->runnable_ns =
        excess_of(totals->thread->runnable_ns + true_ns, totals->guessed_ns);
    totals->kernel_runnable_ns = kernel_ns;
    totals->off_ns = totals->unpaused_off_ns = totals->guessed_ns = 0;
}

static void read_io(struct totals *totals)
{
    char text[96];
    uint64_t own_bytes = totals->own_read_bytes;
    struct profile_thread *thread = totals->thread;
    if (thread->merged || totals->lacks_io || !read_task_file(totals, "io", text, sizeof text))
        return;
    thread->io_read_bytes = excess_of(file_number_after(text, "rchar: "), own_bytes);
    thread->io_written_bytes = file_number_after(text, "wchar: ");
    thread->flags |= THREAD_HAS_IO;
}

void totals_read_files(void *context)
{
    struct totals *totals = context;
    if (!hold(totals))
        return;
    uint64_t now = totals->latest.ticks;
    uint64_t wait_ns =
        least_of(clock_to_ns(excess_of(now, totals->start_ticks)) / 2, MOST_FILES_NS);
    totals->files_due_ticks =
        now + clock_from_ns(wait_ns > LEAST_FILES_NS ? wait_ns : LEAST_FILES_NS);
    read_io(totals);
    correct_runnable(totals);
    if (totals == own)
        totals->own_read_bytes += throttling_read();
    let_go(totals);
}

bool totals_files_are_due(const struct totals *totals)
{
    return totals->latest.ticks > totals->files_due_ticks;
}

uint32_t totals_preempted_us(struct totals *totals, uint64_t start_ticks, uint64_t ticks,
                             bool may_sleep)
{
    if (totals != own || !totals_read(totals))
        return 0;
    uint64_t sum_us = 0;
    for (uint32_t i = 0; i < least_of(totals->stall_count, TOTALS_STALLS); i++) {
        const struct totals_stall *stall = &totals->stalls[i];
        uint64_t from = stall->start_ticks > start_ticks ? stall->start_ticks : start_ticks;
        uint64_t overlap = excess_of(least_of(stall->end_ticks, start_ticks + ticks), from);
        if (!stall->slept || !may_sleep)
            sum_us += least_of(stall->off_us, clock_to_ns(overlap) / 1000);
    }
    return (uint32_t)least_of(sum_us, UINT32_MAX);
}
