#include "preload/annotate/lifetime.h"

#include "preload/annotate/frame.h"
#include "preload/annotate/misuse.h"
#include "preload/annotate/range.h"
#include "preload/annotate/span.h"
#include "preload/profile/gate.h"
#include "preload/record/probe_call.h"
#include "preload/runtime/ending.h"
#include "preload/runtime/runtime.h"
#include "preload/runtime/thread_exit.h"
#include "preload/sys/arena.h"
#include "preload/thread/lane.h"

/* How many annotators a new thread examines in search of a free one. */
enum { MOST_SEARCHED = 64 };

THREAD_LOCAL struct annotator *annotator_own;
static struct annotator_set *latest_set;

static struct range_stack *domain_stack(struct annotator *self, uint32_t id)
{
    return segments_at(&self->domains, id, sizeof(struct range_stack));
}

static void close_all(struct range_stack *stack, const char *what)
{
    while (stack && stack->top) {
        if (stack->top->name)
            misuse_note(what, stack->top->name, "still open when its thread ended");
        range_pop(stack, ARCH_CALL_POSITION());
    }
}

static void close_thread(void)
{
    struct annotator *self = annotator_own;
    if (!self || self->process != gate.paused)
        return;
    close_all(&self->samples, "sample");
    for (uint32_t id = 0; id < self->domain_limit; id++)
        close_all(domain_stack(self, id), "task");
    if (self->open_frame)
        misuse_note("frame", NULL, "still open when its thread ended");
    if (self->frames.top)
        frame_close(self, ARCH_CALL_POSITION());
    annotator_own = NULL;
    /* Pairs with the exchange in claim_ended(). */
    __atomic_store_n(&self->in_use, false, __ATOMIC_RELEASE);
}

static void close_process(void)
{
    close_thread();
    span_close_all();
}

struct annotator_set *annotator_set_get(void)
{
    if (!runtime_ready())
        return NULL;
    /* Pairs with the exchange below: a published set is whole. Of two threads that make one at
     * once, the loser takes the winner's and leaves its own unused. */
    struct annotator_set *set = __atomic_load_n(&latest_set, __ATOMIC_ACQUIRE);
    if (set && set->process == gate.paused)
        return set;
    struct annotator_set *made = arena_claim(sizeof *made);
    if (!made)
        return NULL;
    made->process = gate.paused;
    made->count = 1;
    if (!__atomic_compare_exchange_n(&latest_set, &set, made, false, __ATOMIC_ACQ_REL,
                                     __ATOMIC_ACQUIRE))
        return set;
    if (!set) {
        thread_exit_observe(close_thread);
        ending_at_process_end(close_process);
    }
    return made;
}

/* Whether the program can still ask for an ended thread's samples. */
static bool still_readable(struct annotator_set *set, const struct annotator *ended)
{
    /* Pairs with the release in frame_publish(): a frame is the last before it stops being open. */
    uint64_t open = __atomic_load_n(&set->open_frame, __ATOMIC_ACQUIRE);
    uint64_t last = __atomic_load_n(&set->last_frame, __ATOMIC_RELAXED);
    uint64_t frame = ended->log->frame;
    return (frame && (frame == open || frame == last)) ||
           ended == __atomic_load_n(&set->last_leader, __ATOMIC_RELAXED);
}

static struct annotator *claim_ended(struct annotator_set *set)
{
    uint32_t others = __atomic_load_n(&set->count, __ATOMIC_RELAXED) - 1, first = 0;
    if (others > MOST_SEARCHED)
        first = __atomic_fetch_add(&set->cursor, MOST_SEARCHED - 1, __ATOMIC_RELAXED);
    for (uint32_t step = 0; step < others && step < MOST_SEARCHED; step++) {
        struct annotator *other = annotator_set_at(set, 1 + (first + step) % others);
        /* The exchange pairs with the release in close_thread(): the ended thread's writes are
         * seen. The load before it spares a busy annotator's cache line. */
        if (!other || __atomic_load_n(&other->in_use, __ATOMIC_RELAXED) ||
            __atomic_exchange_n(&other->in_use, true, __ATOMIC_ACQUIRE))
            continue;
        if (!still_readable(set, other)) {
            __atomic_store_n(&other->own_frames, false, __ATOMIC_RELAXED);
            return other;
        }
        /* Hands it back; pairs with the exchange above, in the next thread that searches. */
        __atomic_store_n(&other->in_use, false, __ATOMIC_RELEASE);
    }
    return NULL;
}

static struct annotator *add_to_set(struct annotator_set *set, uint32_t index)
{
    struct annotator **slot = annotator_set_slot(set, index);
    struct annotator *made = slot ? arena_claim(sizeof *made) : NULL;
    if (!made)
        return NULL;
    made->process = set->process;
    made->set = set;
    made->index = index;
    made->in_use = true;
    made->log = made->logs;
    /* Pairs with the acquire in annotator_set_at(): a listed annotator is whole. */
    __atomic_store_n(slot, made, __ATOMIC_RELEASE);
    return made;
}

static void disown(struct range_stack *stack)
{
    for (struct range *range = stack ? stack->top : NULL; range; range = range->below) {
        range->name = NULL;
        range->token = (struct probe_token){0};
        range->frame = 0;
    }
}

/* A forked child may end what its parent began, though only the parent counts it. */
static void inherit(struct annotator *self, const struct annotator *parent)
{
    self->samples = parent->samples;
    self->frames = parent->frames;
    self->domains = parent->domains;
    self->domain_limit = parent->domain_limit;
    disown(&self->samples);
    disown(&self->frames);
    for (uint32_t id = 0; id < self->domain_limit; id++)
        disown(domain_stack(self, id));
}

struct annotator *annotator_make(void)
{
    struct annotator_set *set = annotator_set_get();
    struct lane *lane = set ? runtime_lane() : NULL;
    if (!lane)
        return NULL;
    struct annotator *self;
    if (lane->tid == lane->process->pid)
        self = annotator_set_at(set, 0) ?: add_to_set(set, 0);
    else if (!(self = claim_ended(set)))
        self = add_to_set(set, __atomic_fetch_add(&set->count, 1, __ATOMIC_RELAXED));
    if (self && annotator_own && annotator_own->process != self->process)
        inherit(self, annotator_own);
    annotator_own = self;
    return self;
}
