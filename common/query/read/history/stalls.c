#include "common/query/read/history/stalls.h"

#include "common/format/history.h"
#include "common/query/figures.h"
#include "common/query/findings/stall.h"
#include "common/query/read/decode.h"
#include "common/query/read/history/silences.h"
#include "common/query/read/slowest.h"

enum {
    LEAST_NS = 500000000,
    LEAST_THREAD_CALLS = 100,
    TIMES_USUAL = 20, /* of the mean of at least so many like calls */
    MOST_ALIKE = 2,   /* calls of the thread that took a quarter as long, itself included */
    MOST_STALLS = 256,
};

/* The thread had been at work for a while, and went on afterwards if it could. */
static bool is_in_midlife(const struct thread *thread, uint64_t start_ns, uint64_t ns)
{
    uint64_t end_ns = thread->start_ns + thread->lifetime_ns + thread->paused_ns;
    return thread->calls >= LEAST_THREAD_CALLS && thread->lifetime_ns >= 2 * ns &&
           (thread->count > 1 ||
            (start_ns >= thread->start_ns + ns / 4 &&
             (thread->life != LIFE_EXITED || start_ns + ns + ns / 4 <= end_ns)));
}

static bool is_rare(const struct profile_thread *entry, size_t index)
{
    bool works = index < SLOW_WORK_CALLS;
    size_t alike = 0;
    for (size_t i = works ? 0 : SLOW_WORK_CALLS; i < (works ? SLOW_WORK_CALLS : SLOW_CALLS); i++)
        alike += entry->slowest[i].ticks >= entry->slowest[index].ticks / 4;
    return alike <= MOST_ALIKE;
}

/* A wait for an event, a connection, a child or a typist says only that there was nothing to do. */
static bool may_be_stall(const struct call *call)
{
    const char *file = call->file;
    if (function_is_annotation(call->function) ||
        (file && (!strncmp(file, "/dev/pts/", 9) || !strncmp(file, "/dev/tty", 8))))
        return false;
    return !call->idle || (file && (call->function->flags & OP_READS || call->on_fifo)) ||
           strstr(call->function->symbol, "sleep");
}

static void keep(struct report *report, const struct stall *found)
{
    struct stall *place = NULL;
    if (report->stalls.count < MOST_STALLS)
        place = list_add_new(&report->stalls, report->pool, sizeof *place);
    else
        LIST_EACH (struct stall, stall, &report->stalls)
            place = stall->slow.duration_ns < (place ?: found)->slow.duration_ns ? stall : place;
    if (!place)
        return;
    *place = *found;
    place->slow.call.thread = &place->slow.thread;
}

static void judge_call(struct scan *scan, const struct lane *lane, size_t index)
{
    struct profile_slow_call entry = lane->entry->slowest[index];
    uint64_t ns = reader_ns(scan->reader, entry.ticks),
             start_ns = scan_date(scan, entry.start_ticks);
    uint64_t runnable_ns = slowest_runnable_ns(lane, index);
    if (ns < LEAST_NS + runnable_ns || !is_in_midlife(lane->thread, start_ns, ns) ||
        !span_overlaps(scan->span, reader_moment(scan->reader, entry.start_ticks), ns))
        return;
    struct call call;
    struct slow_records found = slowest_decode(scan, lane, entry, &call);
    const struct profile_record *record = found.record, *variant = found.variant;
    if (!record)
        return;
    uint64_t total = record->total_ticks + (variant ? variant->total_ticks : 0);
    bool is_unusual =
        record->calls > TIMES_USUAL &&
        mean_of(excess_of(total, entry.ticks), record->calls) < entry.ticks / TIMES_USUAL;
    /* One that spent its time in traced calls is not the cause, and one that only computes for
     * long is doing its job. */
    bool is_cause = record_self_ticks(variant ?: record) >= entry.ticks / 2;
    bool is_waiting = call.idle || call.file || call.lock || function_is_in(call.function, "@net");
    if (is_cause && may_be_stall(&call) &&
        ((is_unusual && !call.idle) || (is_waiting && is_rare(lane->entry, index))))
        keep(scan->report,
             &(struct stall){.slow = {ns, start_ns, call, *call.thread, runnable_ns}});
}

static void judge_silence(struct scan *scan, const struct lane *lane,
                          const struct profile_history *history, struct profile_silence silence)
{
    struct thread *thread = lane->thread;
    uint64_t ns = reader_ns(scan->reader, silence.ticks),
             start_ns = scan_date(scan, silence.start_ticks);
    uint64_t since_ns = reader_moment(scan->reader, silence.start_ticks);
    size_t alike = 0;
    for (size_t i = 0; i < HISTORY_SILENCES; i++)
        alike += history->silences[i].ticks >= silence.ticks / 4;
    /* A program that reads, computes and then writes is silent for most of its life. */
    if (ns < LEAST_NS || alike > MOST_ALIKE || 2 * thread->lifetime_ns < 5 * ns ||
        !is_in_midlife(thread, start_ns, ns) || !span_overlaps(scan->span, since_ns, ns))
        return;
    const struct code_frame *code =
        silences_find_code(scan, lane, (struct period){since_ns, since_ns + ns});
    keep(scan->report, &(struct stall){{ns, start_ns, .thread = *thread}, code});
}

void stalls_add_lane(struct scan *scan, struct lane *lane)
{
    for (size_t i = 0; lane->thread->group && i < SLOW_CALLS; i++)
        judge_call(scan, lane, i);
    const struct profile_history *history =
        READER_AT(scan->reader, struct profile_history,
                  reader_follow(&lane->entry->histories[HISTORY_CALLS]));
    /* A pause, or a lane that only signal handlers use, is silent for no fault of the thread's. */
    if (!history || !lane->thread->group || lane->process->entry->pause_start_ns ||
        lane->entry->flags & THREAD_INTERRUPTS)
        return;
    for (size_t i = 0; i < HISTORY_SILENCES; i++)
        judge_silence(scan, lane, history, history->silences[i]);
}
