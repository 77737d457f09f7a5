#include "preload/record/lanes.h"

#include <errno.h>
#include <pthread.h>

#include "common/base/kernel.h"
#include "preload/history/history.h"
#include "preload/profile/clock.h"
#include "preload/profile/crowd.h"
#include "preload/profile/gap.h"
#include "preload/profile/gate.h"
#include "preload/profile/mapping.h"
#include "preload/profile/process.h"
#include "preload/profile/run_settings.h"
#include "preload/record/frames.h"
#include "preload/record/record.h"
#include "preload/record/records/index.h"
#include "preload/record/succession.h"
#include "preload/record/timeline.h"
#include "preload/sys/attachment.h"
#include "preload/sys/side_stack.h"
#include "preload/sys/signals.h"
#include "preload/thread/descriptor_turns.h"
#include "preload/thread/end_key.h"
#include "preload/thread/lane.h"
#include "preload/thread/lane_pool.h"
#include "preload/thread/thread.h"

enum {
    MOST_NESTED_LANES = 8,
    LANES_TRIED_FOR_REUSE = 4,
    /* Past this many in a process, a thread that follows an ended one shares its entry, unless that
     * one left locks held. */
    MOST_THREAD_ENTRIES = 10000,
    MOST_THREAD_ENTRIES_IF_TIGHT = 64,
};

static struct lane *sweep; /* where the search for a lane to reuse goes on */
static uint32_t thread_count;
static lane_starter *starter;

/* Takes a lane's stack and locks away from its thread's entry, and empties them. */
static void unbind(struct lane *lane)
{
    if (!lane->thread)
        return;
    thread_gone(lane->thread);
    lane->thread->frames = 0;
    if (lane->hold_count) {
        /* It ended with locks held, which may be why another thread hangs: the list stays its own.
         */
        lane->holds = NULL;
        lane->hold_capacity = 0;
    } else {
        lane->thread->holds = 0;
    }
    for (; lane->top > lane->frames; lane->top--)
        lane->top->record = 0;
    lane->busy = 0;
}

static bool open_entry(struct lane *lane, struct profile_thread *thread)
{
    lane->thread = thread;
    lane->base = (char *)mapping_store.header;
    lane->slow_floor[0] = lane->slow_floor[1] = 0;
    if (!record_index_reset(lane))
        return false;
    timeline_start(lane);
    history_start(lane);
    return true;
}

static void merge(struct lane *lane, const struct profile_process *process, int tid)
{
    history_hand_on(lane);
    thread_merge(lane->thread, process, tid);
}

static bool inherit_entry(struct lane *lane, struct profile_thread *thread,
                          struct profile_process *process, int tid)
{
    if (!open_entry(lane, thread) || (!lane->frames && !lane_grow_frames(lane)))
        return false;
    lane->process = process;
    /* Its last thread's locks have stayed with that entry, and ending a call looks at the list. */
    lane->hold_count = 0;
    succession_end_open_calls(lane);
    merge(lane, process, tid);
    history_postpone(lane);
    return true;
}

static bool threads_must_share(const struct profile_process *process, uint32_t index)
{
    uint64_t used = SHARED(mapping_store.header->used_bytes);
    bool is_tight = crowd_has_formed() || used > mapping_store.limit_bytes / 2;
    return process->seat ||
           index >= (is_tight ? MOST_THREAD_ENTRIES_IF_TIGHT : MOST_THREAD_ENTRIES);
}

/* The entry is a new one, that of the lane's last thread, or one that an ended process has left. */
static bool find_entry(struct lane *lane, struct profile_process *process, int tid,
                       const struct lane *outer)
{
    uint32_t index = outer            ? outer->thread->index
                     : lane->borrowed ? 0
                                      : __atomic_fetch_add(&thread_count, 1, __ATOMIC_RELAXED);
    bool can_merge = lane->thread && lane->process == process;
    if (!can_merge || !threads_must_share(process, index) || lane->hold_count) {
        struct profile_thread *thread =
            process->merged ? succession_claim(lane, process, tid, index, outer) : NULL;
        if (thread)
            return inherit_entry(lane, thread, process, tid);
        if ((lane->frames || lane_grow_frames(lane)) &&
            (thread = thread_add(process, tid, index, outer ? outer->thread : NULL)))
            return open_entry(lane, thread);
    }
    if (can_merge)
        merge(lane, process, tid);
    else
        gap_note_full();
    return can_merge;
}

/* A forked child would pay a page fault for the call into libc. */
static uint64_t own_handle(void)
{
    static THREAD_LOCAL pthread_t handle;
    return handle ?: (handle = pthread_self());
}

/* Gives a lane to the calling thread. */
static bool bind(struct lane *lane, struct profile_process *process, int tid,
                 const struct lane *outer)
{
    /* The vfork child that had the lane has gone, and its seat is anyone's. */
    if (lane->borrowed && lane->is_shared)
        succession_leave(lane);
    unbind(lane);
    lane->is_shared = process->seat;
    if (!process_is_listed(process) || !find_entry(lane, process, tid, outer))
        return false;
    if (outer || lane->borrowed || lane == lane_locals.own) /* or start() will */
        thread_read_name(lane->thread);
    lane->process = process;
    lane->tid = tid;
    lane->awaits_thread = false;
    lane->thread->handle = own_handle();
    lane->detour &= ~(uint64_t)LANE_SHARED;
    lane->countdown_step = run_settings.timing != TIMING_OFF;
    lane->outer_ticks = mapping_store.header->probe_outer_ticks;
    lane->random = (mapping_store.header->run_id + mapping_ref(lane->thread)) | 1;
    lane->thread->hold_count = lane->hold_count = 0;
    lane->thread->holds = lane->holds ? mapping_ref(lane->holds) : 0;
    lane->thread->hold_capacity = lane->hold_capacity;
    lane_publish_frames(lane);
    return true;
}

/* A thread makes calls after its last destructor, so only the kernel can say that it has gone. It
 * never says so of the first. */
static bool has_gone(int tid)
{
    return tid > 0 && tid != process_pid && KERNEL(tgkill, process_pid, tid, 0) == -ESRCH;
}

static struct lane *reuse(int tid)
{
    for (int tries = 0; tries < LANES_TRIED_FOR_REUSE; tries++) {
        /* Both pair with the release in adopt(): a listed lane is whole. */
        struct lane *lane = __atomic_load_n(&sweep, __ATOMIC_ACQUIRE);
        if (!lane && !(lane = __atomic_load_n(&lane_list, __ATOMIC_ACQUIRE)))
            break;
        __atomic_store_n(&sweep, lane->next, __ATOMIC_RELEASE);
        int old = __atomic_load_n(&lane->tid, __ATOMIC_RELAXED);
        if (has_gone(old) && __atomic_compare_exchange_n(&lane->tid, &old, tid, false,
                                                         __ATOMIC_ACQUIRE, __ATOMIC_RELAXED))
            return lane;
    }
    return NULL;
}

static struct lane *adopt(int tid)
{
    static struct lane *unbound; /* kept from a failure, so that failing again costs no memory */
    struct lane *lane = reuse(tid);
    if (lane)
        return bind(lane, process_self, tid, NULL) ? lane : &lane_closed;
    if (!(lane = __atomic_exchange_n(&unbound, NULL, __ATOMIC_ACQ_REL)) &&
        !(lane = lane_pool_take()))
        return &lane_closed;
    if (!bind(lane, process_self, tid, NULL)) {
        lane->thread = NULL;
        __atomic_store_n(&unbound, lane->frames ? NULL : lane, __ATOMIC_RELEASE);
        return &lane_closed;
    }
    lane->next = __atomic_load_n(&lane_list, __ATOMIC_RELAXED);
    while (!__atomic_compare_exchange_n(&lane_list, &lane->next, lane, true, __ATOMIC_RELEASE,
                                        __ATOMIC_RELAXED)) {
    }
    return lane;
}

void lane_observe_starts(lane_starter *callback)
{
    starter = callback;
}

static void start(struct lane *lane, uint64_t mask)
{
    /* Only now, as its creator may have named the thread before there was a lane to find. */
    thread_read_name(lane->thread);
    thread_start_totals(lane);
    if (starter)
        starter(lane, mask);
}

struct lane *lane_prepare(int tid)
{
    struct lane *lane = adopt(tid);
    if (!lane->thread)
        return NULL;
    lane->thread->start_ticks = process_self->start_ticks;
    lane->thread->handle = 0;
    lane->awaits_thread = true;
    return lane;
}

static bool take_prepared(int tid, uint64_t mask)
{
    /* Pairs with the release in adopt(): a listed lane is whole. */
    struct lane *lane = __atomic_load_n(&lane_list, __ATOMIC_ACQUIRE);
    while (lane && !(lane->awaits_thread && lane->tid == tid))
        lane = lane->next;
    if (!lane)
        return false;
    lane->awaits_thread = false;
    lane->thread->handle = own_handle();
    totals_take_over(&lane->totals);
    frames_abandon(lane, lane->frames, UINTPTR_MAX - FRAME_KIND_MASK, clock_now());
    lane_use(lane);
    if (starter)
        starter(lane, mask);
    return true;
}

static void make_own(int tid, uint64_t mask)
{
    /* Where signals could not be blocked, a handler's calls go to the spill meanwhile. */
    lane_use(&lane_closed);
    if (!attachment.number || !take_prepared(tid, mask)) {
        lane_use(adopt(tid < 0 ? 0 : tid));
        if (lane_locals.own->thread)
            start(lane_locals.own, mask);
    }
    end_key_watch();
}

void lane_start_own(uint64_t mask)
{
    if (!lane_locals.own)
        ON_SIDE_STACK_BLOCKED(make_own, (int)KERNEL(gettid), mask);
}

struct lane *lane_own(void)
{
    if (UNLIKELY(!gate.ready))
        return NULL;
    attachment_renew_thread();
    if (UNLIKELY(!lane_locals.own)) {
        uint64_t mask = signals_block(SIGNALS_ALL);
        lane_start_own(mask);
        signals_restore(mask);
    }
    return lane_locals.own->thread ? lane_locals.own : NULL;
}

static struct lane *bind_inner(struct lane *outer)
{
    if (!outer->inner && !(outer->inner = lane_pool_take()))
        return NULL;
    outer->inner->borrowed = outer->borrowed;
    return bind(outer->inner, outer->process, outer->tid, outer) ? outer->inner : NULL;
}

static struct lane *inner_lane(struct lane *outer)
{
    struct lane *inner = outer->inner;
    if (inner && inner->tid == outer->tid && inner->process == outer->process)
        return inner;
    return ON_SIDE_STACK(bind_inner, outer);
}

/* Only a process with one thread, and that in no call, can move to an entry of its own.
 * Blocks of the heap cannot move at all. */
static void leave_crowd(struct lane *lane)
{
    bool can_move = lane == lane_list && !lane->next && lane->top == lane->frames &&
                    !lane->hold_count && !run_settings.heap;
    if (lane->borrowed || !process_leave_crowd(can_move))
        return;
    thread_read_totals(lane);
    lane->thread->end_ticks = process_self->start_ticks;
    thread_count = 0;
    if (!bind(lane, process_self, lane->tid, NULL)) {
        lane_use(&lane_closed);
        return;
    }
    lane->totals.thread = lane->thread;
    lane->totals.lacks_io = true;
}

/* A handler may have forked just before the lane became busy, and returned in the child. */
static NOINLINE struct lane *take_detour(struct lane *lane)
{
    uint64_t detour = __atomic_fetch_and(&lane->detour, LANE_SHARED, __ATOMIC_SEQ_CST);
    if (detour & LANE_SHARED) {
        lane_release(lane);
        return NULL;
    }
    if (detour & LANE_STALE)
        ON_SIDE_STACK(record_index_prune, lane);
    return lane;
}

struct lane *lane_acquire(uintptr_t position)
{
    struct lane *lane = lane_own();
    if (lane && UNLIKELY(lane->detour & LANE_AGED) && !lane->busy) {
        ON_SIDE_STACK(leave_crowd, lane);
        lane = lane_own();
    }
    if (!lane || lane->detour & LANE_SHARED)
        return NULL;
    /* A probe that is over but still busy was abandoned by a jump that we did not see. */
    for (int depth = 1; UNLIKELY(lane->busy) && !lane_is_over(lane->busy, position); depth++)
        if (depth == MOST_NESTED_LANES || !(lane = inner_lane(lane)))
            return NULL;
    __atomic_store_n(&lane->busy, position, __ATOMIC_RELAXED);
    SIGNAL_FENCE();
    return LIKELY(!lane->detour) ? lane : take_detour(lane);
}

void lane_borrow(struct profile_process *process)
{
    /* With an initialiser, it would take room on the pages that every program copies. */
    static struct lane closed_for_child;
    closed_for_child.busy = 1;
    closed_for_child.detour = LANE_SHARED;
    closed_for_child.borrowed = true;
    struct lane *parent = lane_own(), *child = NULL;
    lane_use(&closed_for_child);
    if (parent && process &&
        (child = parent->child = parent->child ? parent->child : lane_pool_take())) {
        child->borrowed = true;
        if (bind(child, process, process->pid, NULL))
            lane_use(child);
    }
}

void lane_close_inherited(void)
{
    for (struct lane *lane = lane_locals.own; lane && lane->thread; lane = lane->inner)
        lane->detour |= LANE_SHARED;
}

void lane_forget_all(void)
{
    descriptor_turns_forget();
    lane_list = sweep = NULL;
    thread_count = 0;
    lane_use(NULL);
}

static void end_with_process(struct lane *lane, void *unused)
{
    (void)unused;
    if (lane != lane_locals.own && !(lane->thread->flags & THREAD_ENDED) && has_gone(lane->tid))
        thread_gone(lane->thread);
    thread_end(lane);
}

void lane_end_all(void)
{
    lane_for_each(end_with_process, NULL);
}
