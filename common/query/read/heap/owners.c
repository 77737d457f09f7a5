#include "common/query/read/heap/owners.h"

#include "common/format/heap.h"
#include "common/query/figures.h"
#include "common/query/read/cpu/code.h"
#include "common/query/read/decode.h"
#include "common/query/rows.h"
#include "common/query/user_frame.h"

/* An owner keeps growing if it has risen this often, for over half of its process's life, and last
 * did so in the final quarter. */
enum { LEAST_RISES = 4, LATE_DIVISOR = 4 };

/* No count reaches this, so that sums cannot overflow. */
enum { MOST_BITS = 56 };

struct by_ref {
    uint64_t ref;
    const void *object;
};

/* A copy of an owner, since a live process goes on writing to it. */
struct owner {
    struct profile_heap_owner entry;
    uint64_t live_bytes, bytes_at_peak;
};

static void remember(struct scan *scan, struct map *map, uint64_t ref, const void *object)
{
    struct by_ref *entry = map_get(map, scan->scratch, &ref, sizeof ref, sizeof *entry);
    if (entry)
        entry->object = object;
}

static const void *recall(const struct map *map, uint64_t ref)
{
    const struct by_ref *entry = map_find(map, &ref, sizeof ref);
    return entry ? entry->object : NULL;
}

static void find_heaps(struct scan *scan)
{
    const struct profile_section *section = scan_section(scan, PROFILE_SECTION_HEAP);
    remember(scan, &scan->heaps, 0, NULL);
    if (!reader_span(scan->reader, scan_ref(scan, section), sizeof *section + sizeof(uint64_t)))
        return;
    const struct profile_heap *heap;
    for (profile_ref ref = reader_follow((const profile_ref *)section->data);
         (heap = READER_VISIT(scan->reader, struct profile_heap, ref)); ref = heap->next)
        remember(scan, &scan->heaps, heap->process, heap);
}

static void measure(struct owner *owner, uint64_t mark)
{
    const struct profile_heap_owner *entry = &owner->entry;
    const struct profile_heap_returns *returned = &entry->returned;
    uint64_t kept = excess_of(entry->bytes, entry->freed_bytes);
    owner->live_bytes = excess_of(kept, returned->bytes);
    owner->bytes_at_peak =
        excess_of(entry->seen_mark >= mark ? least_of(entry->bytes_at_mark, entry->bytes) : kept,
                  returned->seen_mark >= mark ? returned->bytes_at_mark : returned->bytes);
}

/* Returns whether the process holds more now than at its mark, and so is at its peak. */
static bool find_owners(struct scan *scan, const struct profile_heap *heap, struct list *found)
{
    uint64_t mark = heap->peak_mark, live_bytes = 0, peak_bytes = 0;
    const struct profile_heap_owner *entry;
    for (profile_ref ref = reader_follow(&heap->owners);
         (entry = READER_VISIT(scan->reader, struct profile_heap_owner, ref)); ref = entry->next) {
        struct owner copy = {.entry = *entry}, *kept;
        if ((live_bytes | peak_bytes | copy.entry.bytes | copy.entry.blocks) >> MOST_BITS) {
            scan->reader->faults++;
        } else if (copy.entry.blocks && (kept = list_add_new(found, scan->scratch, sizeof *kept))) {
            measure(&copy, mark);
            *kept = copy;
            live_bytes += copy.live_bytes;
            peak_bytes += copy.bytes_at_peak;
        }
    }
    return live_bytes >= peak_bytes;
}

/* For a call that was not recorded: the stack has all that is known. */
static bool describe_by_stack(struct scan *scan, const struct profile_heap_owner *entry,
                              struct call *call)
{
    const struct node *node = decode_op(scan, entry->op);
    if (!node)
        return false;
    call->function = node->path->function;
    call->path = node->path;
    call->library = node->library;
    call->stack = decode_stack(scan, entry->stack);
    if (!call->stack || !call->stack->depth)
        return true;
    struct approach approach = {call->stack, .wrappers = decode_wrappers(scan),
                                .fallback = call->stack->places[0]};
    /* An allocator's operator new may have called it. */
    while (approach.library_depth < call->stack->depth &&
           call->stack->places[approach.library_depth]->module &&
           call->stack->places[approach.library_depth]->module->name == node->library)
        approach.library_depth++;
    for (uint64_t i = call->stack->depth; i-- > approach.library_depth;)
        if (!user_frame_skips_module(call->stack->places[i]->module, approach.wrappers))
            approach.module = call->stack->places[i]->module;
    call->site = user_frame_place(scan->names, &approach);
    return true;
}

/* A block is allocated by the function that the program called: operator new, not its malloc. */
static bool describe(struct scan *scan, const struct lane *lane,
                     const struct profile_heap_owner *entry, struct call *call)
{
    const struct profile_record *record =
        READER_AT(scan->reader, struct profile_record, entry->record);
    *call = (struct call){.thread = lane->thread};
    if (!record)
        return describe_by_stack(scan, entry, call);
    if (!decode_call(scan, lane, record, &(struct profile_record){.stack = entry->stack}, call))
        return false;
    for (const struct path *lender; (lender = path_lender(call->path));)
        *call = rows_enclosing_call(call, lender);
    call->recursion = RECURSION_NONE;
    return true;
}

/* Each bin has the largest size of its bucket. */
static size_t read_sizes(struct scan *scan, const struct profile_heap_owner *entry,
                         struct bin *bins)
{
    const uint64_t *counts =
        entry->sizes ? reader_span(scan->reader, entry->sizes, HEAP_SIZE_BUCKETS * sizeof *counts)
                     : NULL;
    size_t count = 0;
    for (unsigned i = 0; counts && i < HEAP_SIZE_BUCKETS; i++) {
        bool is_last = i >= heap_size_bucket(entry->most_size);
        if (counts[i])
            bins[count++] = (struct bin){is_last ? entry->most_size : (uint64_t)1 << i,
                                         least_of(counts[i], entry->blocks)};
    }
    if (!count)
        bins[count++] = (struct bin){entry->most_size, entry->blocks};
    return count;
}

/* How long the owner has kept growing, or 0 if it has not. */
static uint64_t growing_ns(const struct scan *scan, const struct process *process,
                           const struct owner *owner)
{
    uint64_t life_ns = excess_of(process->end_ns, process->start_ns);
    uint64_t last_ns = reader_moment(scan->reader, owner->entry.last_rise_ticks);
    uint64_t ns = excess_of(last_ns, reader_moment(scan->reader, owner->entry.first_ticks));
    bool keeps_growing = owner->entry.rises >= LEAST_RISES && ns > life_ns / 2 &&
                         last_ns + life_ns / LATE_DIVISOR >= process->end_ns &&
                         owner->live_bytes >= owner->entry.high_bytes / 2;
    return keeps_growing ? ns : 0;
}

static void add_to_holdings(struct report *report, struct place *site, const struct counts *counts,
                            uint64_t grown_ns)
{
    struct holdings *holdings = &report->holdings;
    heap_counts_add(&holdings->heap, holdings->calls, &counts->heap);
    holdings->calls += counts->calls;
    holdings->bytes += counts->bytes;
    struct heap_line *holder =
        report->request.want & WANT_OVERVIEW
            ? map_get(&holdings->holders, report->pool, &site, sizeof(void *), sizeof *holder)
            : NULL;
    if (!holder)
        return;
    heap_counts_add(&holder->heap, holder->calls, &counts->heap);
    holder->calls += counts->calls;
    holder->bytes += counts->bytes;
    holder->growing_ns = grown_ns > holder->growing_ns ? grown_ns : holder->growing_ns;
}

static struct code_frame *innermost_frame(struct scan *scan, const struct call *call)
{
    if (!call->stack)
        return code_called_at(scan, code_stand_in(scan, CODE_CUT), call->site);
    struct code_frame *frame = NULL;
    for (uint64_t i = call->stack->depth; i--;)
        frame = code_called_at(scan, frame, call->stack->places[i]);
    return frame;
}

/* For --tree: adds blocks to the row of each function on their stack. */
static void add_to_callers(struct scan *scan, const struct call *call, const struct counts *counts,
                           const struct bin *bins, size_t bin_count)
{
    struct report *report = scan->report;
    struct counts once = *counts;
    once.sample_serial = ++report->last_serial;
    struct call caller = *call;
    for (struct code_frame *frame = innermost_frame(scan, call);
         frame && code_describe(scan, frame, &caller); frame = frame->caller)
        rows_add_blocks(report, &caller, &once, bins, bin_count);
}

static void add_owner(struct scan *scan, const struct lane *lane, const struct owner *owner,
                      bool is_at_peak, bool is_sampled)
{
    struct report *report = scan->report;
    const struct profile_heap_owner *entry = &owner->entry;
    struct call call;
    if (!describe(scan, lane, entry, &call))
        return;
    struct heap_counts heap = {
        .peak_bytes = is_at_peak ? owner->live_bytes : owner->bytes_at_peak,
        .temporary = least_of(entry->temporary, entry->blocks),
        .least_size = entry->least_size,
        .most_size = entry->most_size,
    };
    uint64_t grown_ns = 0;
    /* An exec frees everything. */
    if (!process_is_replaced(lane->process)) {
        grown_ns = growing_ns(scan, lane->process, owner);
        heap.live_bytes = owner->live_bytes;
        heap.live_blocks = excess_of(entry->blocks, entry->freed_blocks + entry->returned.blocks);
        heap.growing_bytes = grown_ns ? heap.live_bytes : 0;
    }
    struct counts counts = {entry->blocks, entry->bytes, .heap = heap, .estimated = is_sampled};
    add_to_holdings(report, call.site, &counts, grown_ns);
    struct bin bins[HEAP_SIZE_BUCKETS];
    if (!(report->request.want & WANT_ROWS) || report->request.kind != ROWS_HEAP)
        return;
    if (holdings_are_a_tree(report->request.by))
        add_to_callers(scan, &call, &counts, bins, read_sizes(scan, entry, bins));
    else
        rows_add_blocks(report, &call, &counts, bins, read_sizes(scan, entry, bins));
}

static void add_totals(struct scan *scan, const struct process *process,
                       const struct profile_heap *heap)
{
    struct holdings *holdings = &scan->report->holdings;
    holdings->processes++;
    holdings->is_sampled |= heap->mode == HEAP_SAMPLED;
    if (heap->missed_blocks > 1)
        report_gap(scan->report, "untraced-calls", "heap blocks", NULL, heap->missed_blocks - 1);
    if (!heap->resident_ticks || (heap->resident_bytes | heap->most_resident_bytes) >> MOST_BITS)
        return;
    holdings->most_resident_bytes += heap->most_resident_bytes;
    if (process_is_replaced(process))
        return;
    uint64_t anonymous_bytes = least_of(heap->anonymous_bytes, heap->resident_bytes);
    holdings->resident_bytes += heap->resident_bytes;
    holdings->anonymous_bytes += anonymous_bytes;
    holdings->table_bytes += least_of(heap->table_bytes, anonymous_bytes);
}

static bool is_of_earlier_thread(const void *a, const void *b, const void *context)
{
    (void)context;
    return ((const struct owner *)a)->entry.thread < ((const struct owner *)b)->entry.thread;
}

void owners_add_process(struct scan *scan, struct process *process)
{
    if (!scan->heaps.entries.count)
        find_heaps(scan);
    const struct profile_heap *heap = recall(&scan->heaps, process->ref);
    if (!heap)
        return;
    add_totals(scan, process, heap);
    struct map lanes = {0};
    LIST_EACH (const struct lane, lane, &process->lanes)
        remember(scan, &lanes, lane->ref, lane);
    struct list found = {0};
    bool is_at_peak = find_owners(scan, heap, &found);
    list_sort(&found, scan->scratch, is_of_earlier_thread, NULL);
    LIST_EACH (const struct owner, owner, &found) {
        /* In a live profile, its thread may have begun after the lanes were listed. */
        const struct lane *lane = recall(&lanes, owner->entry.thread);
        if (lane)
            add_owner(scan, lane, owner, is_at_peak, heap->mode == HEAP_SAMPLED);
    }
}
