#include "preload/cpu/sampler.h"

#include <errno.h>
#include <sys/auxv.h>
#include <time.h>

#include "common/base/amounts.h"
#include "common/base/nanoseconds.h"
#include "common/format/cost.h"
#include "preload/arch/arch.h"
#include "preload/budget/budget.h"
#include "preload/cpu/conditions.h"
#include "preload/cpu/ring_wait.h"
#include "preload/cpu/samples.h"
#include "preload/cpu/signal_stack.h"
#include "preload/cpu/timer_signal.h"
#include "preload/profile/clock.h"
#include "preload/profile/gap.h"
#include "preload/profile/gate.h"
#include "preload/profile/process.h"
#include "preload/profile/run_settings.h"
#include "preload/record/lanes.h"
#include "preload/sys/arena.h"
#include "preload/sys/attachment.h"
#include "preload/sys/confine.h"
#include "preload/sys/hash.h"
#include "preload/sys/side_stack.h"
#include "preload/thread/check_time.h"
#include "preload/thread/thread.h"

enum {
    /* The kernel looks at timers on its tick. This takes each tick at 250 Hz, and few more above.
     */
    PERIOD_NS = 3500000,
    LONGEST_TICK_NS = 10000000,
    LEAST_MISSED_NS = 100000000,
    NO_TIMER = -1,
};

/* Walks may take this share of a thread's CPU time, and some more at first, while all is new. */
enum { COST_SHARE = 200, MOST_CREDIT_NS = 2000000, MOST_OWED_NS = 4 * PERIOD_NS };

#define REFUSED "the kernel refused a handler for the timers' signal"
#define MISSED "for a while, the program kept the timer's signal from a thread"

/* A signal names its thread by an address, since the thread pointer may not be libc's any more. The
 * bits that no address uses tell it from a value of the program's. */
#define TAG ((uintptr_t)0xc9f0 << 48)

/* It passes to a later thread with the lane. */
struct sampled_thread {
    struct lane *lane;
    uintptr_t thread_pointer;
    int timer;
    int awaited_tid; /* until a thread that was there before an attachment takes it over */
    unsigned holds;  /* enum sampler_hold */
    bool is_wanted, is_sampling;
    bool was_held;       /* since the last sample, which then stands for one tick alone */
    uint64_t sampled_ns; /* the CPU time that samples have dealt with */
    uint64_t owed_ns;    /* the part of that which the next walk will take on */
    int64_t credit_ns;   /* what walks may still cost */
    long left_ns;        /* until the timer is due, when it next runs */
    struct signal_stack stack;
};

static THREAD_LOCAL struct sampled_thread *own;
static bool is_on, is_stopped;
static uint32_t timers, most_timers;
static unsigned long capabilities;
static struct timespec tick; /* known from the first hold */

/* Under a budget, samples get about a quarter of it. But they stay as frequent as on a kernel with
 * the longest tick, which is the least that readers expect. */
static uint64_t period_ns(void)
{
    enum { NS_OF_BUDGET_PER_SAMPLE = 200000 };
    if (!run_settings.budget)
        return PERIOD_NS;
    uint64_t ns = (uint64_t)NS_OF_BUDGET_PER_SAMPLE * BUDGET_WHOLE / run_settings.budget;
    return ns < PERIOD_NS ? PERIOD_NS : least_of(ns, LONGEST_TICK_NS);
}

void sampler_note_gap(const char *cause)
{
    gap_note(GAP_UNSAMPLED_CPU, "CPU samples", cause);
}

static uintptr_t thread_pointer(void)
{
    uintptr_t pointer = 0;
    arch_thread_pointer(capabilities, !confine_state(), &pointer);
    return pointer;
}

static void delete_timer(struct sampled_thread *thread)
{
    int timer = __atomic_exchange_n(&thread->timer, NO_TIMER, __ATOMIC_SEQ_CST);
    if (timer == NO_TIMER)
        return;
    KERNEL(timer_delete, timer);
    __atomic_fetch_sub(&timers, 1, __ATOMIC_RELAXED);
}

static void end_thread(struct sampled_thread *thread, const char *cause)
{
    thread->is_wanted = false;
    delete_timer(thread);
    if (cause)
        sampler_note_gap(cause);
}

/* Deep stacks of ever new code, such as a compiler's, are dear, and so are walked less often. */
static void charge(struct sampled_thread *thread, const ucontext_t *context, uint64_t cpu_ns)
{
    thread->owed_ns += cpu_ns;
    if (thread->credit_ns < MOST_CREDIT_NS)
        thread->credit_ns += (int64_t)(cpu_ns / COST_SHARE);
    if (thread->credit_ns < 0 && thread->owed_ns < MOST_OWED_NS)
        return;
    uint64_t start = clock_now();
    samples_add(thread->lane, context, thread->owed_ns);
    thread->owed_ns = 0;
    /* A walk that was preempted must not leave a long debt. */
    uint64_t cost_ns = clock_to_ns(clock_now() - start);
    thread->credit_ns = (thread->credit_ns > 0 ? thread->credit_ns : 0) -
                        (int64_t)(cost_ns < MOST_CREDIT_NS / 4 ? cost_ns : MOST_CREDIT_NS / 4);
}

/* The sample began with a reading of the thread's totals. A long one may have been preempted. */
static void note_own_time(const struct totals_reading *start)
{
    enum { SURELY_RUNNING_NS = 200000 };
    uint64_t ns = clock_to_ns(excess_of(clock_now(), start->ticks));
    if (ns > SURELY_RUNNING_NS)
        ns = excess_of(nanoseconds_from_kernel(CLOCK_THREAD_CPUTIME_ID), start->cpu_ns);
    check_time_add(PROFILE_SECTION_SAMPLING, ns);
}

static void take_sample(struct sampled_thread *thread, ucontext_t *context, long overruns)
{
    if (thread->awaited_tid)
        lane_own();
    uintptr_t pointer = thread_pointer();
    struct totals *totals = &thread->lane->totals;
    if (pointer && pointer != thread->thread_pointer) {
        end_thread(thread, "a thread has replaced libc's thread-local storage");
        return;
    }
    if (ring_wait_mend(context)) {
        gap_note_ring();
        end_thread(
            thread,
            "a thread waits in io_uring by an inline system call, which a sample could cut short");
        return;
    }
    if (!attachment.number)
        signal_stack_mend(&thread->stack, context);
    if (!thread_refresh_totals(thread->lane))
        return;
    /* Time in which no signal could come belongs to no sample. */
    uint64_t cpu_ns = totals->counted_cpu_ns - thread->sampled_ns;
    uint64_t most_ns = (uint64_t)(overruns + 2) * period_ns() + LONGEST_TICK_NS;
    if (thread->was_held)
        most_ns = (uint64_t)tick.tv_nsec;
    thread->was_held = false;
    if (cpu_ns > most_ns + LEAST_MISSED_NS)
        sampler_note_gap(MISSED);
    thread->sampled_ns = totals->counted_cpu_ns;
    if (!gate_paused())
        charge(thread, context, cpu_ns < most_ns ? cpu_ns : most_ns);
    if (run_settings.budget)
        budget_note_sample();
    note_own_time(&totals->latest);
}

static bool receive(const siginfo_t *info, ucontext_t *context)
{
    uintptr_t address = (uintptr_t)info->si_value.sival_ptr ^ TAG;
    if (info->si_code != SI_TIMER || address >> 48)
        return false;
    struct sampled_thread *thread = (struct sampled_thread *)address;
    /* Sequentially consistent with sampler_stop(): one of the two sees the other. */
    __atomic_store_n(&thread->is_sampling, true, __ATOMIC_SEQ_CST);
    if (__atomic_load_n(&thread->timer, __ATOMIC_SEQ_CST) != NO_TIMER && gate.ready &&
        process_self->state == PROCESS_RUNNING) {
        if (thread->awaited_tid)
            attachment_renew_thread();
        ON_SIDE_STACK_BLOCKED(take_sample, thread, context, info->si_overrun);
    }
    __atomic_store_n(&thread->is_sampling, false, __ATOMIC_RELEASE);
    if (thread->is_wanted)
        attachment_check_command();
    return true;
}

static void run_timer(const struct sampled_thread *thread)
{
    struct itimerspec times = {{0, (long)period_ns()}, {0, thread->left_ns ?: 1}};
    KERNEL(timer_settime, thread->timer, 0, &times, NULL);
}

static void make_timer(struct sampled_thread *thread)
{
    struct sigevent event = {.sigev_value.sival_ptr = (void *)((uintptr_t)thread | TAG),
                             .sigev_signo = TIMER_SIGNAL,
                             .sigev_notify = SIGEV_THREAD_ID,
                             ._sigev_un._tid = thread->lane->tid};
    int timer;
    if (__atomic_fetch_add(&timers, 1, __ATOMIC_RELAXED) >= most_timers ||
        KERNEL(timer_create, totals_cpu_clock(thread->lane->tid), &event, &timer)) {
        __atomic_fetch_sub(&timers, 1, __ATOMIC_RELAXED);
        bool has_gone = thread->awaited_tid && KERNEL(tgkill, process_pid, thread->awaited_tid, 0);
        end_thread(thread,
                   has_gone
                       ? NULL
                       : "a thread could not have a timer; raise the limit on pending signals");
        return;
    }
    /* Sequentially consistent with sampler_stop(): one of the two deletes it. */
    __atomic_store_n(&thread->timer, timer, __ATOMIC_SEQ_CST);
    if (__atomic_load_n(&is_stopped, __ATOMIC_SEQ_CST))
        delete_timer(thread);
    else if (!thread->holds)
        run_timer(thread);
}

/* Only a thread itself could take a signal stack away again, so an attachment gives it none. */
static struct sampled_thread *claim_thread(void)
{
    return arena_claim(attachment.number ? offsetof(struct sampled_thread, stack.bytes)
                                         : sizeof(struct sampled_thread));
}

/* Gives the calling thread a signal stack. A forked child has kept its parent's. */
static const char *equip(struct lane *lane)
{
    if (own) {
        own->timer = NO_TIMER;
        lane->sampled = own;
        return own->is_wanted ? NULL : "the thread that forked was not sampled";
    }
    if (lane->sampled)
        delete_timer(lane->sampled);
    else if (!(lane->sampled = claim_thread()))
        return "out of memory";
    own = lane->sampled;
    own->timer = NO_TIMER;
    own->awaited_tid = 0;
    own->is_wanted = attachment.number || signal_stack_arm(&own->stack);
    return own->is_wanted ? NULL : SIGNAL_STACK_LOST;
}

static void start_thread(struct lane *lane, uint64_t mask)
{
    if (__atomic_load_n(&is_stopped, __ATOMIC_RELAXED))
        return;
    if (lane->sampled && lane->sampled->awaited_tid == lane->tid) {
        own = lane->sampled;
        own->thread_pointer = thread_pointer();
        own->awaited_tid = 0;
        return;
    }
    const char *failure = timer_signal_take(receive) ? equip(lane) : REFUSED;
    if (failure) {
        sampler_note_gap(failure);
        return;
    }
    own->lane = lane;
    own->thread_pointer = thread_pointer();
    own->holds = mask & SIGNAL_BIT(TIMER_SIGNAL) ? HOLD_SIGNAL_BLOCKED : 0;
    own->sampled_ns = own->owed_ns = own->was_held = 0;
    own->credit_ns = run_settings.budget ? 0 : MOST_CREDIT_NS;
    /* The first sample is a process's dearest. This way few short lives have one, but some do. */
    own->left_ns = (long)(hash_word(lane->random, clock_now()) % period_ns());
    make_timer(own);
}

void sampler_prepare(struct lane *lane)
{
    struct sampled_thread *thread = is_on && timer_signal_take(receive) ? claim_thread() : NULL;
    if (!thread)
        return;
    thread->lane = lane;
    thread->timer = NO_TIMER;
    thread->awaited_tid = lane->tid;
    thread->is_wanted = true;
    thread->credit_ns = MOST_CREDIT_NS;
    thread->left_ns = PERIOD_NS;
    lane->sampled = thread;
    make_timer(thread);
}

void sampler_start(void)
{
    conditions_check_filters();
    if (!run_settings.cpu || !samples_start())
        return;
    const char *obstacle = conditions_obstacle();
    if (!obstacle && !(most_timers = conditions_most_timers()))
        obstacle = CONDITIONS_FEW_SIGNALS;
    if (obstacle) {
        sampler_note_gap(obstacle);
        return;
    }
    int error = errno;
    capabilities = getauxval(AT_HWCAP2);
    errno = error;
    is_on = true;
    lane_observe_starts(start_thread);
}

void sampler_forked(void)
{
    timers = 0;
    if (own)
        own->timer = NO_TIMER;
}

bool sampler_is_on(void)
{
    return is_on;
}

static void retake_signal(timer_signal_receiver *receiver)
{
    if (!timer_signal_take(receiver))
        sampler_note_gap(REFUSED);
}

/* A vfork child shares all of this with its parent, but has no timers. */
static bool has_timers(void)
{
    return is_on && gate.ready && lane_process() == process_self;
}

void sampler_keep_signal(void)
{
    if (UNLIKELY(timer_signal_was_displaced()) && has_timers() && !is_stopped)
        ON_SIDE_STACK(retake_signal, receive);
}

static void check_missed(struct lane *lane, void *unused)
{
    (void)unused;
    const struct sampled_thread *thread = lane->sampled;
    if (thread && thread->is_wanted && !is_stopped &&
        lane->totals.counted_cpu_ns > thread->sampled_ns + LEAST_MISSED_NS)
        sampler_note_gap(MISSED);
}

void sampler_end_thread(const char *cause)
{
    if (!own || !own->is_wanted || !has_timers())
        return;
    check_missed(own->lane, NULL);
    end_thread(own, cause);
}

void sampler_end_process(void)
{
    lane_for_each(check_missed, NULL);
}

static void stop_lane(struct lane *lane, void *unused)
{
    enum { MOST_NAPS = 2000, NAP_NS = 100000 }; /* a debugger may have stopped the thread */
    (void)unused;
    struct sampled_thread *thread = lane->sampled;
    if (!thread)
        return;
    delete_timer(thread);
    for (int naps = 0; naps < MOST_NAPS && __atomic_load_n(&thread->is_sampling, __ATOMIC_SEQ_CST);
         naps++)
        nanoseconds_sleep(NAP_NS);
}

bool sampler_stop(void)
{
    if (!has_timers() || __atomic_exchange_n(&is_stopped, true, __ATOMIC_SEQ_CST))
        return false;
    lane_for_each(stop_lane, NULL);
    return true;
}

static void resume_lane(struct lane *lane, void *unused)
{
    (void)unused;
    if (lane->sampled && lane->sampled->is_wanted)
        make_timer(lane->sampled);
}

void sampler_resume(void)
{
    __atomic_store_n(&is_stopped, false, __ATOMIC_SEQ_CST);
    lane_for_each(resume_lane, NULL);
}

void sampler_hold(enum sampler_hold reason, bool on)
{
    if (!own || !has_timers())
        return;
    unsigned before = own->holds;
    own->holds = on ? before | reason : before & ~reason;
    if (!before == !own->holds || own->timer == NO_TIMER)
        return;
    if (before) {
        run_timer(own);
        return;
    }
    /* The kernel forgets that a timer was due if it is stopped before the tick. So one that is
     * stopped often would never fire, unless it is due at once each time. */
    KERNEL(timer_settime, own->timer, 0, &(struct itimerspec){0}, NULL);
    own->left_ns = 0;
    if (!tick.tv_nsec)
        clock_getres(CLOCK_MONOTONIC_COARSE, &tick);
    own->was_held = true;
}
