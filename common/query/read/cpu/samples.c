#include "common/query/read/cpu/samples.h"

#include "common/query/figures.h"
#include "common/query/overview/breakdown.h"
#include "common/query/read/cost/overhead.h"
#include "common/query/read/cpu/code.h"
#include "common/query/read/decode.h"
#include "common/query/read/history/pieces.h"
#include "common/query/rows.h"

/* Samples stand for the CPU time after the last of them too, if that is within a few of the
 * kernel's ticks or this share of the rest. More than that means that sampling stopped. */
enum { TAIL_NS = 25000000, TAIL_DIVISOR = 10 };

/* CPU time without samples is spread evenly over a life no longer than this. */
enum { SHORT_LIFE_NS = 2000000000 };

/* A copy, since a live thread adds to its entries. */
struct found_samples {
    struct profile_cpu_samples entry;
    profile_ref ref;
};

/* Time on its way into the rows of intervals, which scale the history's `sampled_ns` to `ns`. */
struct dated_time {
    struct piece_receiver receiver;
    struct scan *scan;
    struct code_frame *frame;
    const struct call *inside;
    uint64_t ns, sampled_ns;
};

/* Each function of the stack gets the time in its total. The table counts it once in a row. */
static void add_rows(struct scan *scan, struct code_frame *frame, struct call call,
                     struct counts counts)
{
    struct report *report = scan->report;
    unsigned by = report->request.by;
    if (!code_describe(scan, frame, &call))
        return;
    if (by & BY_STACK || report->request.filter)
        call.stack = code_stack(scan, frame, by & BY_SITE);
    counts.sample_serial = ++report->last_serial;
    do {
        rows_add_sampled(report, &call, &counts);
        counts.self_ns = counts.samples = 0;
        frame = by & BY_STACK ? NULL : frame->caller;
    } while (frame && code_describe(scan, frame, &call));
}

/* `inside` is the innermost call or annotation that was open, if it has a function. */
static void add_time(struct scan *scan, struct code_frame *frame, const struct call *inside,
                     uint64_t samples, uint64_t ns)
{
    struct report *report = scan->report;
    if (!frame || !ns)
        return;
    report->samples += samples;
    overhead_add_samples(scan, frame->is_own, samples, ns);
    if (inside->thread->group)
        breakdown_add_code(report, frame, inside, samples, ns);
    if (report->request.want & WANT_ROWS && report->request.kind == ROWS_CPU &&
        !request_uses_history(&report->request))
        add_rows(scan, frame,
                 (struct call){inside->thread, .file = inside->file, .lock = inside->lock,
                               .in_call = inside->function},
                 (struct counts){samples ?: 1, .total_ns = ns, .self_ns = ns, .samples = samples});
}

static void add_piece(const struct piece_receiver *receiver, const struct piece *piece)
{
    const struct dated_time *dated = (const struct dated_time *)receiver;
    struct scan *scan = dated->scan;
    /* A piece that stands for several entries can be larger than the one that it names. */
    uint64_t ns =
        (uint64_t)((unsigned __int128)piece->total_ns * dated->ns / (dated->sampled_ns ?: 1));
    scan->report->span_cpu_ns += ns;
    if (!dated->frame || !ns || !(scan->report->request.want & WANT_ROWS) ||
        scan->report->request.kind != ROWS_CPU)
        return;
    struct call call = {dated->inside->thread, .file = dated->inside->file,
                        .lock = dated->inside->lock, .in_call = dated->inside->function};
    pieces_describe(scan, piece, &call);
    struct code_frame *frame = piece->detail == DETAIL_SOURCE ? dated->frame
                               : piece->detail == DETAIL_FAMILY
                                   ? code_function_alone(scan, dated->frame)
                                   : code_stand_in(scan, CODE_NO_ROOM);
    add_rows(
        scan, frame, call,
        (struct counts){piece->count ?: 1, .total_ns = ns, .self_ns = ns, .samples = piece->count});
}

/* Time that no sample has, somewhere in the first `during_ns` of the thread's life. */
static void add_unsampled(struct scan *scan, const struct lane *lane, const char *name, uint64_t ns,
                          uint64_t during_ns)
{
    struct call outside = {.thread = lane->thread};
    struct code_frame *frame = code_stand_in(scan, name);
    add_time(scan, frame, &outside, 0, ns);
    if (!request_uses_history(&scan->report->request))
        return;
    if (ns <= TAIL_NS || !during_ns)
        during_ns = 1;
    if (during_ns <= SHORT_LIFE_NS) {
        struct dated_time dated = {{add_piece}, scan, frame, &outside, ns, during_ns};
        pieces_spread(scan, reader_moment(scan->reader, lane->entry->start_ticks),
                      (struct piece){.total_ns = during_ns}, &dated.receiver);
        return;
    }
    scan->report->span_lacks_cpu = true;
    if (scan->report->request.kind == ROWS_CPU)
        pieces_note_undated(scan, "CPU time", "what was not sampled has no time of day", 1);
}

static void add_samples(struct scan *scan, const struct lane *lane, const struct pieces *pieces,
                        const struct found_samples *found, uint64_t ns)
{
    const struct profile_cpu_samples *entry = &found->entry;
    const struct profile_record *record =
        READER_AT(scan->reader, struct profile_record, entry->record);
    struct call inside = {.thread = lane->thread};
    if (record)
        decode_call_saving(scan, lane, record, NULL, WITHOUT_OPEN_FILE, &inside);
    struct code_frame *frame = code_frame(scan, entry->frame);
    add_time(scan, frame, &inside, entry->count, ns);
    struct dated_time dated = {{add_piece}, scan, frame, &inside, ns, entry->cpu_ns};
    if (pieces->scan)
        pieces_divide(pieces, found->ref,
                      (struct history_figures){entry->count, .total = entry->cpu_ns},
                      &dated.receiver);
}

/* Lists struct found_samples. Returns their time. */
static uint64_t find_samples(struct scan *scan, const struct lane *lane, struct list *found)
{
    enum { MOST_BITS = 56 };
    uint64_t sum_ns = 0;
    const struct profile_cpu_samples *entry;
    for (profile_ref ref = reader_follow(&lane->entry->cpu_samples);
         (entry = READER_VISIT(scan->reader, struct profile_cpu_samples, ref)); ref = entry->next) {
        struct found_samples copy = {*entry, ref}, *kept;
        if ((sum_ns | copy.entry.cpu_ns) >> MOST_BITS) {
            scan->reader->faults++;
        } else if ((kept = list_add_new(found, scan->scratch, sizeof *kept))) {
            *kept = copy;
            sum_ns += copy.entry.cpu_ns;
        }
    }
    return sum_ns;
}

void samples_add_lane(struct scan *scan, struct lane *lane)
{
    const struct thread *thread = lane->thread;
    if (lane->entry->flags & THREAD_INTERRUPTS || !thread->has_totals)
        return;
    struct pieces pieces = {0};
    if (request_uses_history(&scan->report->request))
        pieces = pieces_read(scan, lane, HISTORY_CPU);
    struct list found = {0};
    uint64_t sampled_ns = find_samples(scan, lane, &found);
    uint64_t cpu_ns = thread->cpu_ns - thread->loading_ns;
    bool covers = sampled_ns && cpu_ns <= sampled_ns + sampled_ns / TAIL_DIVISOR + TAIL_NS;
    uint64_t divided_ns = covers ? cpu_ns : sampled_ns, seen_ns = 0, given_ns = 0;
    LIST_EACH (const struct found_samples, samples, &found) {
        seen_ns += samples->entry.cpu_ns;
        uint64_t due_ns = part_of(divided_ns, seen_ns, sampled_ns);
        add_samples(scan, lane, &pieces, samples, due_ns - given_ns);
        given_ns = due_ns;
    }
    if (cpu_ns > given_ns)
        add_unsampled(scan, lane, CODE_UNSAMPLED, cpu_ns - given_ns, thread->lifetime_ns);
    if (thread->loading_ns)
        add_unsampled(scan, lane, CODE_LOADING, thread->loading_ns, 0);
}
