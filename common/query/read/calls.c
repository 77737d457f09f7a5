#include "common/query/read/calls.h"

#include <errno.h>
#include <string.h>

#include "common/format/histogram.h"
#include "common/format/waiting.h"
#include "common/query/read/alike/alike.h"
#include "common/query/read/cost/overhead.h"
#include "common/query/read/decode.h"
#include "common/query/read/gaps.h"
#include "common/query/read/history/dated_calls.h"
#include "common/query/read/light/sums.h"
#include "common/query/read/open_frames.h"
#include "common/query/rows.h"
#include "common/settings/pattern.h"

/* Reads wait for a peer if their mean says so, or if the longest is this many times enough. */
enum { LONG_WAIT_FACTOR = 1000 };

/* How many levels may lie between a call and one that reports its bytes again. */
enum { DEEPEST_RELAY = 8 };

/* A lane, while its records are read. */
struct lane_reading {
    struct scan *scan;
    struct lane *lane;
    struct bin *bins; /* the histogram of the record in hand */
    size_t bin_count, bin_capacity;
    struct alike *alike; /* takes that histogram instead, unless it is NULL */
    struct open_frames open;
    struct pieces pieces;          /* its `scan` is NULL unless the request uses the history */
    const struct light_sum *light; /* what the record in hand stands for, or NULL */
};

/* Whether `outer` does its job by handing the same bytes to `inner`: new to malloc, or fwrite to
 * write. A signal handler's write inside another write has bytes of its own. */
static bool relays_bytes(const struct function *outer, const struct function *inner)
{
    if (function_is_in(outer, "@memory"))
        return function_is_in(inner, "@memory");
    return function_is_in(outer, "@stdio") && outer->flags & inner->flags & (OP_READS | OP_WRITES);
}

static bool is_buffered(const struct function *function)
{
    return function_is_in(function, "@stdio") && !(function->flags & OP_KERNEL_IO);
}

/* Whether the system calls beneath the lane's streams are in the profile. */
static bool sees_beneath_streams(const struct lane_reading *reading)
{
    return reading->scan->reader->header->version > 1 && !reading->lane->process->entry->skips_io;
}

/* A buffer may be written long after the call that filled it. So where the report has the system
 * calls, the bytes are theirs, and it is the buffered call that repeats them. */
static bool leaves_bytes_to_kernel(const struct lane_reading *reading,
                                   const struct function *function)
{
    const char *only = reading->scan->report->request.only;
    const char *skip = reading->scan->report->request.skip;
    struct pattern_subject beneath = {.name = function->flags & OP_READS ? "read" : "write",
                                      .library = "libc.so.6",
                                      .group = "@file"};
    return is_buffered(function) && sees_beneath_streams(reading) &&
           (!only || pattern_list_matches(only, &beneath)) &&
           !(skip && pattern_list_matches(skip, &beneath));
}

static bool repeats_bytes(const struct lane_reading *reading, const struct call *call)
{
    if (call->file && leaves_bytes_to_kernel(reading, call->function))
        return true;
    const struct path *outer = call->path->parent;
    for (int i = 0; outer && i < DEEPEST_RELAY; i++, outer = outer->parent) {
        if (!relays_bytes(outer->function, call->function) ||
            leaves_bytes_to_kernel(reading, outer->function))
            continue;
        struct call relay = rows_enclosing_call(call, outer);
        if (rows_keep(reading->scan->report, &relay))
            return true;
    }
    return false;
}

static bool is_retry(const struct call *call)
{
    bool waits = call->function->flags & (OP_ON_LOCK | OP_IDLE);
    return call->error == EAGAIN || call->error == EINTR || call->error == EINPROGRESS ||
           (waits && (call->error == EBUSY || call->error == ETIMEDOUT));
}

static void add_bin(struct lane_reading *reading, size_t bucket, uint64_t count)
{
    if (reading->bin_count == reading->bin_capacity) {
        size_t capacity = 4 * reading->bin_capacity + RECORD_INLINE_DURATIONS;
        struct bin *bins = pool_take(reading->scan->scratch, capacity * sizeof *bins);
        if (!bins)
            return;
        if (reading->bin_count)
            memcpy(bins, reading->bins, reading->bin_count * sizeof *bins);
        reading->bins = bins;
        reading->bin_capacity = capacity;
    }
    reading->bins[reading->bin_count++] =
        (struct bin){reader_ns(reading->scan->reader, histogram_middle((unsigned)bucket)), count};
}

static inline void keep_bin(struct lane_reading *reading, size_t bucket, uint64_t count)
{
    if (bucket >= HISTOGRAM_BUCKETS)
        return;
    if (reading->alike)
        reading->alike->buckets[bucket] += count;
    else if (count && reading->scan->report->request.want)
        add_bin(reading, bucket, count);
}

/* Fills the bins, and returns the number of timed calls. */
static uint64_t read_histogram(struct lane_reading *reading, const struct profile_record *record)
{
    struct reader *reader = reading->scan->reader;
    uint64_t timed = 0;
    reading->bin_count = 0;
    for (size_t i = 0; i < RECORD_INLINE_DURATIONS; i++) {
        size_t stored = record->inline_buckets[i];
        timed += stored != 0;
        keep_bin(reading, stored - 1, 1);
    }
    /* Read before the counts, so that a duration which moves meanwhile is not missed. */
    uint64_t waiting = __atomic_load_n(&reading->lane->entry->waiting, __ATOMIC_ACQUIRE);
    for (size_t i = 0; reading->light && i < reading->light->bucket_count; i++) {
        unsigned bucket = reading->light->buckets[i];
        timed += reading->light->counts[bucket];
        keep_bin(reading, bucket, reading->light->counts[bucket]);
    }
    const struct profile_histogram *block;
    for (profile_ref ref = reader_follow(&record->histograms);
         (block = READER_VISIT(reader, struct profile_histogram, ref)); ref = block->next) {
        unsigned buckets = block->buckets;
        uint64_t waiting_at = waiting - ((uint64_t)ref << 32);
        if (buckets > HISTOGRAM_FIRST_BUCKETS)
            reader->faults++;
        else if (reader_span(reader, ref, sizeof *block + buckets * sizeof *block->counts))
            for (unsigned i = 0; i < buckets; i++) {
                struct histogram_entry entry = histogram_entry(block, i);
                uint64_t count = (uint64_t)entry.count + (i == waiting_at);
                timed += count;
                keep_bin(reading, entry.bucket, count);
            }
    }
    return timed;
}

/* Fills in `counts`, which are zero but for `calls`. They are too large to be returned quickly. */
static void read_counts(struct lane_reading *reading, const struct node *node,
                        const struct call *call, const struct profile_record *record,
                        struct counts *counts)
{
    const struct reader *reader = reading->scan->reader;
    uint64_t calls = counts->calls;
    counts->errors = call->error ? calls : 0;
    counts->retries = is_retry(call) ? calls : 0;
    counts->timed = read_histogram(reading, record);
    counts->total_ns = reader_ns(reader, record->total_ticks);
    counts->self_ns = reader_ns(reader, record_self_ticks(record));
    counts->estimated = record->flags & RECORD_ESTIMATED;
    if (record->flags & RECORD_UNBINNED)
        counts->timed = calls;
    if (counts->self_ns > counts->total_ns)
        counts->self_ns = counts->total_ns;
    if (counts->timed) {
        uint64_t min = record->min_ticks, max = record->max_ticks;
        counts->min_ns = reader_ns(reader, min < max ? min : max);
        counts->max_ns = reader_ns(reader, max);
    }
    if (node->flags & OP_ACQUIRES)
        counts->hold_ns = reader_ns(reader, record->amount);
    else
        counts->bytes = record->amount;
    if (counts->bytes && repeats_bytes(reading, call))
        counts->nested_bytes = counts->bytes;
    if (record->flags & RECORD_VARIANT && record->outcome & OUTCOME_CONTENDED) {
        counts->contended = calls;
        counts->wait_ns = counts->total_ns;
    }
}

static void add_to_thread(struct lane_reading *reading, const struct call *call,
                          const struct counts *counts)
{
    const struct function *function = call->function;
    struct thread *thread = call->thread;
    thread->calls += counts->calls;
    if (function_is_annotation(function))
        thread->annotated_ns += counts->self_ns;
    else
        *(call->idle ? &thread->idle_ns : &thread->work_ns) += counts->self_ns;
    const struct path *parent = call->path->parent;
    if (function_is_in(function, "@memory") &&
        !(parent && function_is_in(parent->function, "@memory"))) {
        thread->allocator.calls += counts->calls;
        thread->allocator.bytes += counts->bytes;
    }
    /* The kernel counts a copy between two files as both read and written. */
    bool copies = function->flags & OP_READS && function->flags & OP_WRITES;
    if (function->flags & OP_KERNEL_IO || (is_buffered(function) && !sees_beneath_streams(reading)))
        reading->lane->traced_io_bytes += counts->bytes * (copies ? 2 : 1);
    if (call_enters_mpi(call))
        reading->lane->process->mpi_ns += counts->total_ns;
}

/* A compiler has tens of thousands of sites. Few have the calls to be a wrapper's, and a run stores
 * the names of only as many of the system's as it has time for. */
static bool is_site_wanted(struct scan *scan, const struct profile_record *record)
{
    enum { MANY_CALLS = 100, LEAST_PLACES = 1024, RUN_NS_PER_PLACE = 300000 };
    const struct report *report = scan->report;
    if (!(report->request.want & WANT_SITES))
        return false;
    if (record->calls >= MANY_CALLS ||
        report->names.places.entries.count < LEAST_PLACES + report->elapsed_ns / RUN_NS_PER_PLACE)
        return true;
    const struct profile_site *site = READER_AT(scan->reader, struct profile_site, record->site);
    const struct module *module = site ? decode_module(scan, site->module) : NULL;
    return !module || !module_path_is_system(module->path);
}

static bool wants_every_call(const struct report_request *request)
{
    return request->want & WANT_ROWS ? request->kind == ROWS_CALLS
                                     : !(request->want & WANT_OVERVIEW);
}

/* What a report without rows of calls need not know of a record. */
static unsigned savings_on(struct scan *scan, const struct profile_record *record,
                           const struct profile_record *part, uint64_t calls)
{
    unsigned want = scan->report->request.want;
    if (wants_every_call(&scan->report->request))
        return 0;
    bool needs_no_name =
        !(part->flags & RECORD_VARIANT) && part->amount < GAPS_UNSEEN_IO_BYTES &&
        rows_are_too_light_to_name(scan->report, calls, reader_ns(scan->reader, part->total_ticks));
    /* A stack leads from the system's code to the user's, whose names a rebuild would lose. */
    bool has_stack = want & WANT_SITES && part != record && part->stack;
    return (has_stack || is_site_wanted(scan, record) ? 0 : WITHOUT_SITE) |
           (needs_no_name ? WITHOUT_NEW_FILE : 0) | WITHOUT_QUIET_LOCK;
}

/* Adds the calls that stayed with a record, or its variant's. Returns how many were timed. */
static uint64_t add_part(struct lane_reading *reading, const struct profile_record *record,
                         const struct profile_record *variant, uint64_t calls)
{
    struct call call;
    const struct profile_record *part = variant ? variant : record;
    unsigned savings = savings_on(reading->scan, record, part, calls) | WITHOUT_OPEN_FILE;
    const struct node *node =
        decode_call_saving(reading->scan, reading->lane, record, variant, savings, &call);
    if (!node)
        return calls;
    reading->alike =
        calls && savings & WITHOUT_SITE ? alike_find(reading->scan, reading->lane, &call) : NULL;
    struct counts counts = {calls, .has_inner = record->flags & RECORD_INNER};
    read_counts(reading, node, &call, part, &counts);
    if (!calls && !counts.total_ns && !counts.bytes && !counts.hold_ns)
        return counts.timed;
    overhead_add_calls(reading->scan, reading->lane, record, reading->light ? NULL : part, &counts);
    counts.is_partial = call.function->is_partial;
    counts.estimated |= counts.is_partial;
    uint64_t mean_ns = counts.timed ? counts.total_ns / counts.timed : 0;
    call.idle =
        call_is_idle(&call, mean_ns) || call_is_idle(&call, counts.max_ns / LONG_WAIT_FACTOR);
    if (reading->alike)
        counts_add(&reading->alike->counts, &counts);
    else
        rows_add(reading->scan->report, &call, &counts, reading->bins, reading->bin_count);
    if (reading->pieces.scan && reading->light)
        dated_calls_add_second(&reading->pieces, reading->light->second, part, &call, &counts);
    else if (reading->pieces.scan)
        dated_calls_add(&reading->pieces, part, &call, &counts);
    add_to_thread(reading, &call, &counts);
    gaps_add_folded(reading->scan, &call, record->flags, calls);
    gaps_add_mapped(reading->scan, reading->lane->process, &call, counts.bytes);
    return counts.timed;
}

static void note_untimed(struct lane_reading *reading, const struct profile_record *record,
                         uint64_t untimed)
{
    struct list open = open_frames_of(&reading->open, scan_ref(reading->scan, record));
    /* A thread that is running or was killed may be between the count and the frame. */
    bool in_between = !(reading->lane->entry->flags & THREAD_ENDED) &&
                      (reading->lane->process->life != LIFE_EXITED ||
                       reading->lane->entry->tid != reading->lane->process->entry->pid);
    uint64_t explained = open.count + in_between;
    struct call call;
    if (untimed > explained && decode_call(reading->scan, reading->lane, record, NULL, &call))
        gaps_add_untimed(reading->scan, &call, untimed - open.count);
}

/* Adds a call that has not returned, with its time so far. */
static void add_open_call(struct lane_reading *reading, const struct profile_record *record,
                          const struct open_span *span, uint64_t calls)
{
    struct call call;
    const struct node *node = decode_call(reading->scan, reading->lane, record, NULL, &call);
    if (!node)
        return;
    uint64_t ns = span->total_ns;
    struct counts counts = {
        calls,        .timed = 1,   .total_ns = ns,          .self_ns = span->self_ns,
        .min_ns = ns, .max_ns = ns, .open_ns = span->self_ns};
    if ((node->flags & OP_ACQUIRES || record->flags & RECORD_CONTENDS) && ns >= WAITING_LEAST_NS) {
        counts.contended = calls;
        counts.wait_ns = ns;
    }
    call.idle = !counts.wait_ns &&
                call_is_idle(&call, reading->lane->process->end_is_guess ? UINT64_MAX : ns);
    add_to_thread(reading, &call, &counts);
    if (reading->scan->report->request.want & WANT_RETURNED_ONLY)
        counts = (struct counts){.calls = calls};
    rows_add(reading->scan->report, &call, &counts, &(struct bin){ns, 1}, counts.timed);
    if (reading->pieces.scan)
        dated_calls_add_open(&reading->pieces, &call, &counts);
    gaps_add_folded(reading->scan, &call, record->flags, calls);
}

/* Returns how many of the record's `calls` it has added. A call that a child inherits from fork
 * has a frame, but was counted by the parent. */
static uint64_t add_open_calls(struct lane_reading *reading, const struct profile_record *record,
                               uint64_t calls)
{
    struct list open = open_frames_of(&reading->open, scan_ref(reading->scan, record));
    uint64_t added = 0;
    LIST_EACH (const struct open_span, span, &open) {
        if (!span->timed)
            continue;
        add_open_call(reading, record, span, added < calls);
        added += added < calls;
    }
    return added;
}

static void add_record(struct lane_reading *reading, const struct profile_record *record)
{
    /* Read before the histograms, so that calls made meanwhile never look untimed. */
    uint64_t calls = __atomic_load_n(&record->calls, __ATOMIC_ACQUIRE), left = calls, timed = 0;
    reader_step(reading->scan->reader);
    const struct profile_record *variant;
    for (profile_ref ref = reader_follow(&record->variants);
         (variant = READER_VISIT(reading->scan->reader, struct profile_record, ref));
         ref = variant->next) {
        uint64_t moved = variant->calls < left ? variant->calls : left;
        left -= moved;
        timed += add_part(reading, record, variant, moved);
    }
    left -= add_open_calls(reading, record, left);
    timed += add_part(reading, record, NULL, left);
    if (calls > timed && !(record->flags & (RECORD_ESTIMATED | RECORD_INNER)))
        note_untimed(reading, record, calls - timed);
}

/* A prefetch of any address is harmless. */
static void prefetch_parts(const struct reader *reader, const struct profile_record *record)
{
    uintptr_t base = (uintptr_t)reader->bytes;
    __builtin_prefetch((void *)(base + (uintptr_t)record->node * PROFILE_REF_UNIT));
    __builtin_prefetch((void *)(base + (uintptr_t)record->histograms * PROFILE_REF_UNIT));
}

static void add_light_sum(void *context, const struct light_sum *sum)
{
    struct lane_reading *reading = context;
    struct profile_record failed = sum->record;
    failed.flags = RECORD_VARIANT;
    failed.stack = 0;
    failed.outcome = sum->error;
    reading->light = sum;
    add_part(reading, &sum->record, sum->error ? &failed : NULL, sum->record.calls);
}

void calls_add_lane(struct scan *scan, struct lane *lane)
{
    struct lane_reading reading = {
        .scan = scan, .lane = lane, .open = open_frames_measure(scan, lane)};
    if (request_uses_history(&scan->report->request))
        reading.pieces = pieces_read(scan, lane, HISTORY_CALLS);
    enum { AHEAD = 8 };
    for (size_t i = 0; i < lane->records.count; i++) {
        if (i + AHEAD < lane->records.count) {
            const struct profile_record *coming = lane->records.items[i + AHEAD];
            __builtin_prefetch(&coming->calls);
            __builtin_prefetch(&coming->flags);
        }
        if (i + AHEAD / 2 < lane->records.count)
            prefetch_parts(scan->reader, lane->records.items[i + AHEAD / 2]);
        add_record(&reading, lane->records.items[i]);
    }
    light_sums_read(scan, lane, wants_every_call(&scan->report->request), add_light_sum, &reading);
    alike_add_to_rows(scan);
}

void calls_add_spills(struct scan *scan)
{
    struct thread nobody = {.rank = -1};
    const struct profile_op *op;
    for (profile_ref ref = reader_follow(&scan->reader->header->spilled_ops);
         (op = READER_VISIT(scan->reader, struct profile_op, ref)); ref = op->next_spilled) {
        const struct node *node = decode_op(scan, ref);
        if (!node)
            continue;
        struct call call = {&nobody, node->path->function, node->path, .library = node->library};
        struct counts counts = {op->spill_calls, op->spill_bytes, .errors = op->spill_errors};
        if (counts.calls || counts.bytes || counts.errors)
            rows_add(scan->report, &call, &counts, NULL, 0);
        if (counts.calls)
            gaps_add_untimed(scan, &call, counts.calls);
        if (counts.calls && request_uses_history(&scan->report->request))
            pieces_note_undated(scan, call.function->name,
                                "calls that no record could take have no time of day",
                                counts.calls);
    }
}
