#include "common/query/read/history/dated_calls.h"

#include "common/query/figures.h"
#include "common/query/rows.h"

struct dated_calls {
    struct piece_receiver receiver;
    struct scan *scan;
    const struct call *call;
    const struct counts *whole;
};

/* A source's calls all failed, contended or repeated their bytes, or none did. */
static struct counts counts_of(const struct dated_calls *dated, const struct piece *piece)
{
    const struct counts *whole = dated->whole;
    bool holds = dated->call->function->flags & OP_ACQUIRES;
    return (struct counts){
        .calls = piece->count,
        .errors = whole->errors ? piece->count : 0,
        .retries = whole->retries ? piece->count : 0,
        .contended = whole->contended ? piece->count : 0,
        .timed = piece->max_ns ? piece->count : 0,
        .total_ns = piece->total_ns,
        .nested_ns = (uint64_t)piece->moved_ns, /* so that the mean is of whole calls */
        .self_ns = piece->self_ns,
        .max_ns = piece->max_ns,
        .wait_ns = whole->wait_ns ? piece->total_ns : 0,
        .open_ns = whole->open_ns ? piece->self_ns : 0,
        .hold_ns = holds ? reader_ns(dated->scan->reader, piece->amount) : 0,
        .bytes = holds ? 0 : piece->amount,
        .nested_bytes = whole->nested_bytes ? piece->amount : 0,
        .has_inner = whole->has_inner,
        .estimated = whole->estimated,
        .is_partial = whole->is_partial,
    };
}

static void take(const struct piece_receiver *receiver, const struct piece *piece)
{
    const struct dated_calls *dated = (const struct dated_calls *)receiver;
    struct report *report = dated->scan->report;
    struct call call = *dated->call;
    if (report->request.kind == ROWS_CALLS)
        pieces_describe(dated->scan, piece, &call);
    struct counts counts = counts_of(dated, piece);
    struct bin bins[] = {
        {piece->max_ns, 1},
        {mean_of(excess_of(piece->total_ns + counts.nested_ns, piece->max_ns), counts.timed - 1),
         counts.timed - 1}};
    size_t bin_count = report->request.want & WANT_ROUGH_BINS ? least_of(counts.timed, 2) : 0;
    rows_add_dated(report, &call, &counts, bins, bin_count);
}

static struct history_figures figures_of(const struct profile_record *record, uint64_t calls)
{
    return (struct history_figures){calls, record->total_ticks, (uint64_t)record->child_ticks,
                                    record->amount, .max_ticks = record->max_ticks};
}

void dated_calls_add_second(const struct pieces *pieces, uint32_t second,
                            const struct profile_record *record, const struct call *call,
                            const struct counts *whole)
{
    struct dated_calls dated = {{take}, pieces->scan, call, whole};
    pieces_put(pieces, second, figures_of(record, whole->calls), &dated.receiver);
}

void dated_calls_add(const struct pieces *pieces, const struct profile_record *record,
                     const struct call *call, const struct counts *whole)
{
    struct dated_calls dated = {{take}, pieces->scan, call, whole};
    pieces_divide(pieces, scan_ref(pieces->scan, record), figures_of(record, whole->calls),
                  &dated.receiver);
}

void dated_calls_add_open(const struct pieces *pieces, const struct call *call,
                          const struct counts *whole)
{
    struct dated_calls dated = {{take}, pieces->scan, call, whole};
    pieces_spread(pieces->scan, excess_of(pieces->lane->process->end_ns, whole->total_ns),
                  (struct piece){.count = whole->calls,
                                 .total_ns = whole->total_ns,
                                 .self_ns = whole->self_ns,
                                 .max_ns = whole->max_ns},
                  &dated.receiver);
}
