#include "preload/core/lane.h"

#include <errno.h>
#include <pthread.h>
#include <string.h>

#include "common/kernel.h"
#include "preload/arch/arch.h"
#include "preload/core/end_key.h"
#include "preload/core/frames.h"
#include "preload/core/gap.h"
#include "preload/core/gate.h"
#include "preload/core/lease.h"
#include "preload/core/process.h"
#include "preload/core/record.h"
#include "preload/core/runtime.h"
#include "preload/core/thread.h"
#include "preload/core/timeline.h"
#include "preload/sys/arena.h"
#include "preload/sys/side_stack.h"
#include "preload/sys/signals.h"

enum {
    FIRST_FRAMES = 8,
    FIRST_HOLDS = 8,
    MOST_NESTED_LANES = 8,
    LANES_TRIED_FOR_REUSE = 4,
    /* Past this many in a process, a thread that follows an ended one shares its entry, unless that
     * one left locks held. */
    MOST_THREAD_ENTRIES = 10000,
};

/* Turns the inline path away, and stands for the lane of a thread that could not have one. */
static struct lane closed = {.busy = 1, .detour = LANE_SHARED};
static struct lane closed_for_child = {.busy = 1, .detour = LANE_SHARED, .borrowed = true};

THREAD_LOCAL struct lane_locals lane_locals = {.fast = &closed};

static struct lane *lanes, *sweep;
static uint32_t thread_count;
static void (*end_callback)(void);

static void use(struct lane *lane)
{
    lane_locals.own = lane;
    lane_locals.fast = lane && !lane_locals.guard ? lane : &closed;
}

void guard_raise(void)
{
    if (!lane_locals.guard)
        lane_locals.guard_position = ARCH_CALL_POSITION();
    lane_locals.guard++;
    use(lane_locals.own);
    SIGNAL_FENCE();
}

void guard_lower(void)
{
    SIGNAL_FENCE();
    if (lane_locals.guard)
        lane_locals.guard--;
    use(lane_locals.own);
}

/* Moves an array in the profile to one of `capacity` items. The old one is left for readers. */
static void *regrow(const void *old, size_t used, size_t capacity, size_t item_size)
{
    profile_ref ref = store_claim(&runtime_store, capacity * item_size, 64, STORE_DETAIL);
    if (!ref) {
        gap_note_full();
        return NULL;
    }
    return old ? memcpy(runtime_at(ref), old, used * item_size) : runtime_at(ref);
}

static void publish_frames(struct lane *lane)
{
    uint32_t deepest = lane->frame_capacity - 1;
    lane->last =
        lane->frames + (deepest < runtime_settings.depth ? deepest : runtime_settings.depth);
    if (!lane->thread)
        return;
    lane->thread->frames = runtime_ref(lane->frames);
    SIGNAL_FENCE();
    lane->thread->frame_capacity = lane->frame_capacity;
}

bool lane_grow_frames(struct lane *lane)
{
    uint32_t capacity = lane->frame_capacity ? 2 * lane->frame_capacity : FIRST_FRAMES;
    struct profile_frame *frames =
        regrow(lane->frames, lane->frame_capacity, capacity, sizeof *frames);
    if (!frames)
        return false;
    frames[0].stack_pointer = UINT64_MAX;
    lane->top = lane->frames ? frames + (lane->top - lane->frames) : frames;
    lane->frames = frames;
    lane->frame_capacity = capacity;
    publish_frames(lane);
    return true;
}

bool lane_grow_holds(struct lane *lane)
{
    uint32_t capacity = lane->hold_capacity ? 2 * lane->hold_capacity : FIRST_HOLDS;
    struct profile_hold *holds = regrow(lane->holds, lane->hold_capacity, capacity, sizeof *holds);
    if (!holds)
        return false;
    lane->holds = holds;
    lane->thread->holds = runtime_ref(holds);
    SIGNAL_FENCE();
    lane->hold_capacity = capacity;
    return true;
}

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

/* Gives a lane to the calling thread, with a new entry, or with its old one if that is merged. */
static bool bind(struct lane *lane, struct profile_process *process, int tid,
                 const struct lane *outer)
{
    unbind(lane);
    if (!process_is_listed(process) || (!lane->frames && !lane_grow_frames(lane)))
        return false;
    uint32_t index = outer            ? outer->thread->index
                     : lane->borrowed ? 0
                                      : __atomic_fetch_add(&thread_count, 1, __ATOMIC_RELAXED);
    bool can_merge = lane->thread && lane->process == process;
    struct profile_thread *thread = NULL;
    if (!can_merge || index < MOST_THREAD_ENTRIES || lane->hold_count)
        thread = thread_add(process, tid, index, outer ? outer->thread : NULL);
    if (thread) {
        lane->thread = thread;
        lane->base = (char *)runtime_store.header;
        lane->slow_floor[0] = lane->slow_floor[1] = 0;
        if (!record_index_reset(lane))
            return false;
        timeline_start(lane);
    } else if (can_merge) {
        thread_merge(lane->thread, tid);
    } else {
        gap_note_full();
        return false;
    }
    lane->process = process;
    lane->tid = tid;
    lane->thread->handle = pthread_self();
    lane->detour &= ~(uint64_t)LANE_SHARED;
    lane->countdown_step = runtime_settings.timing != TIMING_OFF;
    lane->outer_ticks = runtime_store.header->probe_outer_ticks;
    lane->random = (runtime_store.header->run_id + runtime_ref(lane->thread)) | 1;
    lane->thread->hold_count = lane->hold_count = 0;
    lane->thread->holds = lane->holds ? runtime_ref(lane->holds) : 0;
    publish_frames(lane);
    return true;
}

static struct lane *lane_make(void)
{
    return arena_claim((sizeof(struct lane) + 63) & ~(size_t)63);
}

/* A thread makes calls after its last destructor, so only the kernel can say that it has gone. */
static bool has_gone(int tid)
{
    return tid > 0 && KERNEL(tgkill, process_self->pid, tid, 0) == -ESRCH;
}

static struct lane *reuse(int tid)
{
    for (int tries = 0; tries < LANES_TRIED_FOR_REUSE; tries++) {
        /* Both pair with the release in adopt(): a listed lane is whole. */
        struct lane *lane = __atomic_load_n(&sweep, __ATOMIC_ACQUIRE);
        if (!lane && !(lane = __atomic_load_n(&lanes, __ATOMIC_ACQUIRE)))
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
        return bind(lane, process_self, tid, NULL) ? lane : &closed;
    if (!(lane = __atomic_exchange_n(&unbound, NULL, __ATOMIC_ACQ_REL)) && !(lane = lane_make()))
        return &closed;
    if (!bind(lane, process_self, tid, NULL)) {
        lane->thread = NULL;
        __atomic_store_n(&unbound, lane->frames ? NULL : lane, __ATOMIC_RELEASE);
        return &closed;
    }
    lane->next = __atomic_load_n(&lanes, __ATOMIC_RELAXED);
    while (!__atomic_compare_exchange_n(&lanes, &lane->next, lane, true, __ATOMIC_RELEASE,
                                        __ATOMIC_RELAXED)) {
    }
    return lane;
}

void lane_at_end(void (*callback)(void))
{
    end_callback = callback;
}

static void on_thread_end(void)
{
    struct lane *lane = lane_own();
    if (!lane)
        return;
    if (end_callback)
        end_callback();
    /* Cancellation and pthread_exit leave calls open. */
    probe_unwind(UINTPTR_MAX - FRAME_KIND_MASK);
    thread_read_name(lane->thread);
    thread_end(lane->thread);
    thread_gone(lane->thread);
}

static void make_own(int tid)
{
    /* Where signals could not be blocked, a handler's calls go to the spill meanwhile. */
    use(&closed);
    use(adopt(tid < 0 ? 0 : tid));
    /* Its creator may have named the thread before there was a lane to find. */
    if (lane_locals.own->thread)
        thread_read_name(lane_locals.own->thread);
    end_key_watch();
}

struct lane *lane_own(void)
{
    if (UNLIKELY(!gate.ready) && !runtime_ready())
        return NULL;
    if (UNLIKELY(!lane_locals.own)) {
        uint64_t mask = signals_block(SIGNALS_ALL);
        if (!lane_locals.own)
            ON_SIDE_STACK_BLOCKED(make_own, (int)KERNEL(gettid));
        signals_restore(mask);
    }
    return lane_locals.own->thread ? lane_locals.own : NULL;
}

static struct lane *bind_inner(struct lane *outer)
{
    if (!outer->inner && !(outer->inner = lane_make()))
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

struct lane *lane_acquire(uintptr_t position)
{
    struct lane *lane = lane_own();
    if (!lane || lane->detour & LANE_SHARED)
        return NULL;
    /* A probe that is over but still busy was abandoned by a jump that we did not see. */
    for (int depth = 1; UNLIKELY(lane->busy) && !frames_is_over(lane->busy, position); depth++)
        if (depth == MOST_NESTED_LANES || !(lane = inner_lane(lane)))
            return NULL;
    __atomic_store_n(&lane->busy, position, __ATOMIC_RELAXED);
    SIGNAL_FENCE();
    if (UNLIKELY(lane->detour) &&
        __atomic_fetch_and(&lane->detour, LANE_SHARED, __ATOMIC_SEQ_CST) & LANE_STALE)
        ON_SIDE_STACK(record_index_prune, lane);
    return lane;
}

void lane_borrow(struct profile_process *process)
{
    struct lane *parent = lane_own(), *child = NULL;
    use(&closed_for_child);
    if (parent && process &&
        (child = parent->child = parent->child ? parent->child : lane_make())) {
        child->borrowed = true;
        if (bind(child, process, process->pid, NULL))
            use(child);
    }
}

void lane_restore(struct lane *own)
{
    use(own);
}

void lane_forget_all(void)
{
    end_key_take(on_thread_end);
    lease_forget();
    lanes = sweep = NULL;
    thread_count = 0;
    use(NULL);
}

static void end_with_process(struct lane *lane, void *unused)
{
    (void)unused;
    if (lane != lane_locals.own && !(lane->thread->flags & THREAD_ENDED) && has_gone(lane->tid))
        thread_gone(lane->thread);
    thread_end(lane->thread);
}

void lane_end_all(void)
{
    lane_for_each(end_with_process, NULL);
}

void lane_for_each(void (*visit)(struct lane *lane, void *context), void *context)
{
    for (struct lane *own = __atomic_load_n(&lanes, __ATOMIC_ACQUIRE); own; own = own->next)
        for (struct lane *lane = own; lane && lane->thread; lane = lane->inner)
            visit(lane, context);
}
