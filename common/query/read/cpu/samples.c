#include "common/query/read/cpu/samples.h"

#include "common/query/figures.h"
#include "common/query/overview/ledger.h"
#include "common/query/read/cpu/code.h"
#include "common/query/read/decode.h"
#include "common/query/rows.h"

/* Samples stand for the CPU time after the last of them too, if that is within a few of the
 * kernel's ticks or this share of the rest. More than that means that sampling stopped. */
enum { TAIL_NS = 25000000, TAIL_DIVISOR = 10 };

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
    if (inside->thread->group)
        ledger_add_code(report, frame, inside, samples, ns);
    if (report->request.want & WANT_ROWS && report->request.kind == ROWS_CPU)
        add_rows(scan, frame,
                 (struct call){inside->thread, .file = inside->file, .lock = inside->lock,
                               .in_call = inside->function},
                 (struct counts){samples ?: 1, .total_ns = ns, .self_ns = ns, .samples = samples});
}

static void add_samples(struct scan *scan, const struct lane *lane,
                        const struct profile_cpu_samples *entry, uint64_t ns)
{
    const struct profile_record *record =
        READER_AT(scan->reader, struct profile_record, entry->record);
    struct call inside = {.thread = lane->thread};
    if (record)
        decode_call(scan, lane, record, NULL, &inside);
    add_time(scan, code_frame(scan, entry->frame), &inside, entry->count, ns);
}

/* Lists copies, since a live thread adds to its entries. Returns their time. */
static uint64_t find_samples(struct scan *scan, const struct lane *lane, struct list *found)
{
    enum { MOST_BITS = 56 };
    uint64_t sum_ns = 0;
    const struct profile_cpu_samples *entry;
    for (profile_ref ref = reader_follow(&lane->entry->cpu_samples);
         (entry = READER_VISIT(scan->reader, struct profile_cpu_samples, ref)); ref = entry->next) {
        struct profile_cpu_samples copy = *entry, *kept;
        if ((sum_ns | copy.cpu_ns) >> MOST_BITS) {
            scan->reader->faults++;
        } else if ((kept = list_add_new(found, scan->scratch, sizeof *kept))) {
            *kept = copy;
            sum_ns += copy.cpu_ns;
        }
    }
    return sum_ns;
}

void samples_add_lane(struct scan *scan, struct lane *lane)
{
    const struct thread *thread = lane->thread;
    if (lane->entry->flags & THREAD_INTERRUPTS || !thread->has_totals)
        return;
    struct list found = {0};
    uint64_t sampled_ns = find_samples(scan, lane, &found);
    uint64_t cpu_ns = thread->cpu_ns - thread->loading_ns;
    bool covers = sampled_ns && cpu_ns <= sampled_ns + sampled_ns / TAIL_DIVISOR + TAIL_NS;
    uint64_t divided_ns = covers ? cpu_ns : sampled_ns, seen_ns = 0, given_ns = 0;
    LIST_EACH (const struct profile_cpu_samples, entry, &found) {
        seen_ns += entry->cpu_ns;
        uint64_t due_ns = part_of(divided_ns, seen_ns, sampled_ns);
        add_samples(scan, lane, entry, due_ns - given_ns);
        given_ns = due_ns;
    }
    struct call outside = {.thread = lane->thread};
    if (cpu_ns > given_ns)
        add_time(scan, code_stand_in(scan, CODE_UNSAMPLED), &outside, 0, cpu_ns - given_ns);
    if (thread->loading_ns)
        add_time(scan, code_stand_in(scan, CODE_LOADING), &outside, 0, thread->loading_ns);
}
