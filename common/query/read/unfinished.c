#include "common/query/read/unfinished.h"

#include <string.h>

#include "common/query/read/decode.h"
#include "common/query/read/gaps.h"

/* Running threads are read at slightly different times, which can look like a cycle. One that has
 * lasted this long is real. */
enum { SETTLED_NS = 20000000 };

/* A thread's innermost call, when that waits for a lock or joins a thread. */
struct waiter {
    const struct lane *lane; /* the key */
    struct open_call *call;
    uint64_t address; /* of the lock, or the thread's handle */
    struct waiter *awaited;
    const struct waiter *reached_from;
};

/* A thread holds its own handle too, as it were, until it ends. */
struct held {
    uint64_t address;
    const struct lane *lane;
    const struct profile_record *record;
    uint64_t start_ticks;
};

struct inquiry {
    struct scan *scan;
    struct process *process;
    struct map waiters, held;
};

static bool only_reads(const struct function *function)
{
    return strstr(function->symbol, "rdlock");
}

static bool gives_up(const struct function *function)
{
    return strstr(function->symbol, "try") || strstr(function->symbol, "timed") ||
           strstr(function->symbol, "_clock");
}

static struct open_call *describe(struct scan *scan, struct lane *lane,
                                  const struct profile_frame *frame)
{
    const struct process *process = lane->process;
    const struct profile_record *record =
        READER_AT(scan->reader, struct profile_record, frame->record);
    struct open_call open = {.at_least = process->end_is_guess}, *copy;
    if (!record || !decode_call(scan, lane, record, NULL, &open.call))
        return NULL;
    if (frame->start_ticks) {
        uint64_t start_ns = reader_moment(scan->reader, frame->start_ticks);
        open.start_ns = scan_date(scan, frame->start_ticks);
        open.duration_ns = process->end_ns > start_ns ? process->end_ns - start_ns : 0;
    }
    /* A call that has not returned is taken to be like the earlier ones of its record. */
    open.call.idle = !(record->flags & RECORD_CONTENDS) &&
                     call_is_idle(&open.call, open.at_least ? UINT64_MAX : open.duration_ns);
    if ((copy = pool_take(scan->scratch, sizeof *copy)))
        *copy = open;
    return copy;
}

static void add_innermost(struct inquiry *inquiry, struct lane *lane, struct open_call *open,
                          const struct profile_frame *frame)
{
    struct scan *scan = inquiry->scan;
    open->innermost = true;
    uint32_t flags = open->call.function->flags;
    if (!(flags & (OP_ACQUIRES | OP_JOINS)))
        return;
    const struct profile_record *record =
        READER_AT(scan->reader, struct profile_record, frame->record);
    struct waiter *waiter =
        map_get(&inquiry->waiters, scan->scratch, &lane, sizeof lane, sizeof *waiter);
    if (waiter)
        *waiter = (struct waiter){
            lane, open, .address = flags & OP_JOINS ? lane->entry->joins : record->key_object};
}

static void add_open_calls(struct inquiry *inquiry, struct lane *lane, struct list *calls)
{
    struct scan *scan = inquiry->scan;
    uint32_t depth = 0;
    LIST_EACH (const struct profile_frame, frame, &lane->frames) {
        struct open_call *open = describe(scan, lane, frame);
        if (!open || !list_add(calls, scan->scratch, open))
            continue;
        open->depth = depth++;
        lane->process->in_mpi |= call_enters_mpi(&open->call);
        if (frame == lane->frames.items[lane->frames.count - 1])
            add_innermost(inquiry, lane, open, frame);
    }
}

static bool took_to_read(struct scan *scan, const struct profile_record *record)
{
    const struct node *took = record ? decode_node(scan, record->node) : NULL;
    return took && only_reads(took->path->function);
}

/* Of a lock's several readers, one that is itself waiting tells the most. Any other lock belongs to
 * whoever took it last: a thread that handed it on, for another to unlock, still lists it. */
static bool tells_more(struct scan *scan, const struct held *held, const struct held *than,
                       const struct waiter *waiter)
{
    if (!than->lane)
        return true;
    if (took_to_read(scan, held->record) && took_to_read(scan, than->record))
        return waiter && waiter->address != held->address;
    return held->start_ticks > than->start_ticks;
}

static void add_held(struct inquiry *inquiry, struct held held)
{
    const struct waiter *waiter = map_find(&inquiry->waiters, &held.lane, sizeof held.lane);
    struct held *known = map_get(&inquiry->held, inquiry->scan->scratch, &held.address,
                                 sizeof held.address, sizeof *known);
    if (known && tells_more(inquiry->scan, &held, known, waiter))
        *known = held;
}

static void add_holds(struct inquiry *inquiry, const struct lane *lane)
{
    struct scan *scan = inquiry->scan;
    if (!(lane->entry->flags & (THREAD_ENDED | THREAD_INTERRUPTS)))
        add_held(inquiry, (struct held){lane->entry->handle, lane, NULL, lane->entry->start_ticks});
    uint64_t count = lane->entry->hold_count;
    const struct profile_hold *holds =
        reader_span(scan->reader, reader_follow(&lane->entry->holds), count * sizeof *holds);
    for (uint64_t i = 0; holds && i < count; i++) {
        struct profile_hold hold = holds[i];
        add_held(inquiry, (struct held){hold.address, lane,
                                        READER_AT(scan->reader, struct profile_record, hold.record),
                                        hold.start_ticks});
    }
}

static bool has_settled(const struct inquiry *inquiry, const struct waiter *waiter, bool on_itself)
{
    const struct open_call *call = waiter->call;
    /* Taking a recursive lock again looks, for an instant, like waiting for oneself. */
    if (on_itself)
        return call->duration_ns >= SETTLED_NS;
    return inquiry->process->life != LIFE_RUNNING || !call->start_ns ||
           call->duration_ns >= SETTLED_NS;
}

/* A shorter wait may be for a lock that is just changing hands. */
static void note_unknown_holder(const struct inquiry *inquiry, const struct open_call *open)
{
    if (open->call.function->flags & OP_ACQUIRES && open->duration_ns >= SETTLED_NS &&
        inquiry->process->life != LIFE_EXITED)
        report_gap(inquiry->scan->report, gaps_kind_name(GAP_FOLDED_DETAIL), "lock holders",
                   "a thread waits for a lock that another process holds, or whose taking was not "
                   "kept: a deadlock through it would not be shown",
                   1);
}

static void find_holder(struct inquiry *inquiry, struct waiter *waiter)
{
    struct scan *scan = inquiry->scan;
    const struct function *wants = waiter->call->call.function;
    const struct held *held = map_find(&inquiry->held, &waiter->address, sizeof waiter->address);
    if (!held) {
        note_unknown_holder(inquiry, waiter->call);
        return;
    }
    bool on_itself = held->lane == waiter->lane, settled = has_settled(inquiry, waiter, on_itself);
    if ((took_to_read(scan, held->record) && only_reads(wants)) || (on_itself && !settled))
        return;
    waiter->call->holder = held->lane->thread;
    waiter->call->holder_site = held->record ? decode_site(scan, held->record->site) : NULL;
    if (settled && !gives_up(wants))
        waiter->awaited = map_find(&inquiry->waiters, &held->lane, sizeof held->lane);
}

/* Copies the call to the report, and leaves the copy's address in its `user`. */
static void keep(struct scan *scan, struct open_call *open)
{
    struct report *report = scan->report;
    struct kept {
        struct open_call open;
        struct thread thread, holder;
    } *kept = list_add_new(&report->unfinished, report->pool, sizeof *kept);
    if (!kept)
        return;
    kept->open = *open;
    if (!(report->request.want & WANT_THREADS)) {
        kept->open.call.thread = memcpy(&kept->thread, open->call.thread, sizeof kept->thread);
        if (open->holder)
            kept->open.holder = memcpy(&kept->holder, open->holder, sizeof kept->holder);
    }
    open->call.user = &kept->open;
}

/* Each waiter awaits one other at most, so a walk that meets its own trail has found a cycle. */
static void find_cycle(struct scan *scan, struct waiter *start, struct list *cycles)
{
    struct waiter *at = start;
    for (; at && !at->reached_from; at = at->awaited)
        at->reached_from = start;
    if (!at || at->reached_from != start)
        return;
    list_add(cycles, scan->scratch, at);
    for (; !at->call->deadlocked; at = at->awaited)
        at->call->deadlocked = true;
}

static void add_deadlock(struct report *report, const struct waiter *at)
{
    struct deadlock *deadlock = list_add_new(&report->deadlocks, report->pool, sizeof *deadlock);
    for (const struct waiter *member = at; deadlock && member;
         member = member->awaited == at ? NULL : member->awaited) {
        if (member->call->call.user)
            list_add(&deadlock->calls, report->pool, member->call->call.user);
    }
}

void unfinished_add_process(struct scan *scan, struct process *process)
{
    struct inquiry inquiry = {.scan = scan, .process = process};
    struct list calls = {0}, cycles = {0};
    LIST_EACH (struct lane, lane, &process->lanes) {
        if (!(lane->entry->flags & THREAD_ENDED))
            add_open_calls(&inquiry, lane, &calls);
    }
    if (inquiry.waiters.entries.count) {
        LIST_EACH (const struct lane, lane, &process->lanes)
            add_holds(&inquiry, lane);
    }
    LIST_EACH (struct waiter, waiter, &inquiry.waiters.entries)
        find_holder(&inquiry, waiter);
    LIST_EACH (struct waiter, waiter, &inquiry.waiters.entries)
        find_cycle(scan, waiter, &cycles);
    /* It is usual to exit while other threads wait for work, but not while they wait for a lock. */
    LIST_EACH (struct open_call, open, &calls) {
        if (process->life != LIFE_EXITED || open->deadlocked || (open->holder && !open->call.idle))
            keep(scan, open);
    }
    LIST_EACH (const struct waiter, member, &cycles)
        add_deadlock(scan->report, member);
}
