#include "common/query/read/history/pieces.h"

#include "common/query/figures.h"
#include "common/query/read/gaps.h"

/* A live thread closes a second in well under a millisecond, and not again for long. */
enum { MOST_COPIES = 3, MOST_LOOKS = 1 << 22 };

struct source {
    uint64_t ref;
    struct history_figures mark;
    bool is_marked;
    struct list cells; /* struct profile_history_cell: copies */
};

static struct source *source_of(struct pieces *pieces, uint64_t ref)
{
    return map_get(&pieces->sources, &pieces->scan->history_copy.pool, &ref, sizeof ref,
                   sizeof(struct source));
}

/* The run's second that is nearest to one of the writer's. */
static uint32_t run_second(const struct scan *scan, uint32_t second)
{
    uint64_t late_s = (scan->reader->late_ns + HISTORY_SECOND_NS / 2) / HISTORY_SECOND_NS;
    uint64_t left_s = excess_of(least_of(scan->elapsed_ns / HISTORY_SECOND_NS, INT32_MAX), second);
    return second + (uint32_t)least_of(late_s, left_s);
}

static void copy_cells(struct pieces *pieces, profile_ref ref)
{
    struct scan *scan = pieces->scan;
    const struct profile_history_cells *block =
        READER_AT(scan->reader, struct profile_history_cells, ref);
    uint64_t count = block ? block->count : 0;
    if (!count || !reader_span(scan->reader, ref, sizeof *block + count * sizeof *block->cells))
        return;
    for (uint64_t i = 0; i < count; i++) {
        struct profile_history_cell cell = block->cells[i], *copy;
        struct source *source = source_of(pieces, cell.source);
        cell.second = run_second(scan, cell.second);
        if (cell.level >= HISTORY_LEVELS || cell.second > INT32_MAX)
            scan->reader->faults++;
        else if (source &&
                 (copy = list_add_new(&source->cells, &scan->history_copy.pool, sizeof *copy)))
            *copy = cell;
    }
}

static void copy_marks(struct pieces *pieces, profile_ref ref)
{
    const struct profile_history_mark *mark;
    for (; (mark = reader_span(pieces->scan->reader, ref, sizeof *mark)); ref = mark->next) {
        struct source *source = source_of(pieces, mark->source);
        if (!source || source->is_marked)
            return;
        source->mark = mark->figures;
        source->is_marked = true;
    }
}

/* These pair with the writer's changes of the serial, around its closing of a second. */
static uint32_t settled_serial(const struct pieces *pieces, const struct profile_history *entry)
{
    uint32_t serial = __atomic_load_n(&entry->serial, __ATOMIC_ACQUIRE);
    for (int i = 0; serial % 2 && pieces->lane->process->life == LIFE_RUNNING && i < MOST_LOOKS;
         i++)
        serial = __atomic_load_n(&entry->serial, __ATOMIC_ACQUIRE);
    return serial;
}

static void copy_history(struct pieces *pieces, const struct profile_history *entry)
{
    for (int i = 0; i < MOST_COPIES; i++) {
        uint32_t serial = settled_serial(pieces, entry);
        pieces->scan->history_copy.lender = pieces->scan->scratch;
        recycler_empty(&pieces->scan->history_copy);
        pieces->sources = (struct map){0};
        pieces->open_ns =
            least_of(run_second(pieces->scan, entry->second), INT32_MAX) * HISTORY_SECOND_NS;
        pieces->is_undated = entry->is_stopped;
        copy_cells(pieces, reader_follow(&entry->cells));
        copy_marks(pieces, reader_follow(&entry->marks));
        __atomic_thread_fence(__ATOMIC_ACQUIRE);
        if (__atomic_load_n(&entry->serial, __ATOMIC_RELAXED) == serial)
            return;
    }
}

static bool keeps_no_history(const struct scan *scan, enum history_kind kind)
{
    const struct profile_header *header = scan->reader->header;
    return header->version == 1 || (kind == HISTORY_CALLS && header->timing == TIMING_OFF);
}

struct pieces pieces_read(struct scan *scan, const struct lane *lane, enum history_kind kind)
{
    struct pieces pieces = {scan, lane, kind,
                            .open_ns = reader_moment(scan->reader, lane->entry->start_ticks)};
    pieces.is_undated = lane->entry->flags & THREAD_LACKS_HISTORY || keeps_no_history(scan, kind);
    const struct profile_history *entry = READER_AT(scan->reader, struct profile_history,
                                                    reader_follow(&lane->entry->histories[kind]));
    if (entry)
        copy_history(&pieces, entry);
    return pieces;
}

void pieces_note_undated(struct scan *scan, const char *subject, const char *cause, uint64_t count)
{
    report_gap(scan->report, "no-history", subject, cause, count);
}

/* An interval is in the span if its middle is. Only one that is coarser than usual can lie across
 * an end of it. */
static void send(struct scan *scan, struct period interval, struct piece piece,
                 const struct piece_receiver *receiver)
{
    piece.time_ns = interval.since_ns;
    piece.span_ns = interval.until_ns - interval.since_ns;
    uint64_t middle_ns = piece.time_ns + piece.span_ns / 2;
    if (middle_ns >= scan->intervals.since_ns && middle_ns < scan->intervals.until_ns)
        receiver->take(receiver, &piece);
}

/* Sends the part of `piece` that ran from `start_ns` up to `end_ns`, and takes it off. */
static void send_earlier(struct scan *scan, uint64_t start_ns, uint64_t end_ns, struct piece *piece,
                         const struct piece_receiver *receiver)
{
    while (start_ns < end_ns && piece->total_ns) {
        struct period interval = span_interval(start_ns, scan->elapsed_ns, 0);
        /* A forged moment could lie a billion seconds past the run's end. */
        uint64_t next_ns =
            start_ns > scan->elapsed_ns ? end_ns : least_of(interval.until_ns, end_ns);
        uint64_t ns = least_of(next_ns - start_ns, piece->total_ns);
        struct piece part = {.total_ns = ns,
                             .self_ns = part_of(piece->self_ns, ns, piece->total_ns),
                             .max_ns = piece->max_ns,
                             .moved_ns = -(int64_t)ns,
                             .detail = piece->detail};
        send(scan, interval, part, receiver);
        piece->total_ns -= part.total_ns;
        piece->self_ns -= part.self_ns;
        piece->moved_ns -= part.moved_ns;
        start_ns = next_ns;
    }
}

void pieces_spread(struct scan *scan, uint64_t start_ns, struct piece whole,
                   const struct piece_receiver *receiver)
{
    struct period last = span_interval(start_ns + whole.total_ns, scan->elapsed_ns, 0);
    send_earlier(scan, start_ns, last.since_ns, &whole, receiver);
    send(scan, last, whole, receiver);
}

static void send_cell(const struct pieces *pieces, const struct profile_history_cell *cell,
                      const struct piece_receiver *receiver)
{
    struct scan *scan = pieces->scan;
    const struct history_figures *figures = &cell->figures;
    struct piece piece = {.count = figures->count,
                          .total_ns = figures->total,
                          .self_ns = figures->total,
                          .amount = figures->amount,
                          .detail = cell->detail};
    if (pieces->kind == HISTORY_CALLS) {
        int64_t self = (int64_t)(figures->total - figures->child_ticks);
        piece.total_ns = reader_ns(scan->reader, figures->total);
        piece.self_ns =
            least_of(self > 0 ? reader_ns(scan->reader, (uint64_t)self) : 0, piece.total_ns);
        piece.max_ns = reader_ns(scan->reader, figures->max_ticks);
    }
    struct period interval =
        span_interval(cell->second * HISTORY_SECOND_NS, scan->elapsed_ns, cell->level);
    if (cell->level >
        history_level(cell->second, (uint32_t)(scan->elapsed_ns / HISTORY_SECOND_NS), 0))
        report_gap(scan->report, gaps_kind_name(GAP_FOLDED_DETAIL), "intervals",
                   "a thread's history ran short of room, so some are longer than usual; raise "
                   "CPROF_MAX_SIZE, or trace fewer functions",
                   1);
    uint64_t start_ns = reader_moment(scan->reader, figures->max_start_ticks);
    if (figures->max_start_ticks)
        send_earlier(scan, start_ns, least_of(interval.since_ns, start_ns + piece.max_ns), &piece,
                     receiver);
    send(scan, interval, piece, receiver);
}

static void send_rest(const struct pieces *pieces, struct history_figures rest,
                      const struct piece_receiver *receiver)
{
    struct scan *scan = pieces->scan;
    bool is_wanted = (pieces->kind == HISTORY_CPU) == (scan->report->request.kind == ROWS_CPU);
    if (!rest.count && !rest.total && !rest.amount)
        return;
    if (!pieces->is_undated) {
        uint32_t second = (uint32_t)least_of(pieces->open_ns / HISTORY_SECOND_NS, INT32_MAX);
        send_cell(pieces, &(struct profile_history_cell){.second = second, .figures = rest},
                  receiver);
        return;
    }
    scan->report->span_lacks_cpu |= pieces->kind == HISTORY_CPU;
    const char *cause = scan->reader->header->version == 1 ? "an older cprof made this profile"
                        : keeps_no_history(scan, pieces->kind)
                            ? "with --timing off no clock is read, so they have no time of day"
                            : "their history had no room; raise CPROF_MAX_SIZE";
    if (is_wanted)
        pieces_note_undated(scan, pieces->kind == HISTORY_CPU ? "CPU samples" : "calls", cause,
                            rest.count);
}

void pieces_divide(const struct pieces *pieces, profile_ref source, struct history_figures figures,
                   const struct piece_receiver *receiver)
{
    uint64_t ref = source;
    const struct source *known = map_find(&pieces->sources, &ref, sizeof ref);
    if (known) {
        LIST_EACH (const struct profile_history_cell, cell, &known->cells)
            send_cell(pieces, cell, receiver);
        const struct history_figures *mark = &known->mark;
        figures = (struct history_figures){excess_of(figures.count, mark->count),
                                           excess_of(figures.total, mark->total),
                                           figures.child_ticks - mark->child_ticks,
                                           excess_of(figures.amount, mark->amount),
                                           mark->max_ticks,
                                           mark->max_start_ticks};
    }
    send_rest(pieces, figures, receiver);
}

void pieces_put(const struct pieces *pieces, uint32_t second, struct history_figures figures,
                const struct piece_receiver *receiver)
{
    second = (uint32_t)least_of(run_second(pieces->scan, second), INT32_MAX);
    send_cell(pieces, &(struct profile_history_cell){.second = second, .figures = figures},
              receiver);
}

void pieces_choose_span(struct scan *scan)
{
    struct report *report = scan->report;
    const struct span_choice *choice = report->request.span;
    LIST_EACH (const struct process, process, &scan->processes)
        scan->elapsed_ns = process->end_ns > scan->elapsed_ns ? process->end_ns : scan->elapsed_ns;
    scan->span =
        choice ? choice->resolve(choice, scan->reader->header->start_realtime_ns, scan->elapsed_ns)
               : PERIOD_WHOLE;
    scan->intervals = span_round(scan->span, scan->elapsed_ns);
    struct period found = {scan->intervals.since_ns,
                           least_of(scan->intervals.until_ns, scan->elapsed_ns)};
    if (excess_of(found.until_ns, found.since_ns) > report->span.until_ns - report->span.since_ns)
        report->span = found;
}

void pieces_describe(struct scan *scan, const struct piece *piece, struct call *call)
{
    call->time_ns = piece->time_ns;
    call->span_ns = piece->span_ns;
    if (piece->detail == DETAIL_SOURCE)
        return;
    const struct report_request *request = &scan->report->request;
    unsigned lost = BY_SITE | BY_MODULE | BY_FILE | BY_FOLDER | BY_LOCK | BY_STACK;
    if ((request->by | (request->filter ? request->filter->by : 0)) & lost ||
        request->kind == ROWS_CPU)
        report_gap(scan->report, gaps_kind_name(GAP_FOLDED_DETAIL), "history",
                   "in a crowded interval, the lightest calls or samples keep only their function",
                   piece->count);
    call->site = NULL;
    call->stack = NULL;
    call->lock = NULL;
    call->file = call->file ? names_string(scan->names, FOLDED_FILES) : NULL;
}
