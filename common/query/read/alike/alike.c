#include "common/query/read/alike/alike.h"

#include "common/query/rows.h"

enum {
    LEAST_RECORDS = 128, /* fewer do not repay the pages of the sums */
    MOST_SUMS = 16,
    BINS_AT_A_TIME = 64,
};

/* Nothing but its place in the tree tells such a call from another. */
static bool is_plain(const struct call *call)
{
    return call->function->flags & OP_NEVER_BLOCKS && !call->site && !call->stack && !call->file &&
           !call->lock && !call->error && !call->idle && !call->on_fifo;
}

struct alike *alike_find(struct scan *scan, const struct lane *lane, const struct call *call)
{
    if (lane->records.count < LEAST_RECORDS || !is_plain(call) ||
        request_uses_history(&scan->report->request))
        return NULL;
    struct alike *sum;
    for (size_t i = 0; i < scan->alike_in_use; i++) {
        sum = scan->alike.items[i];
        if (sum->call.path == call->path && sum->call.library == call->library &&
            sum->call.recursion == call->recursion)
            return sum;
    }
    if (scan->alike_in_use == MOST_SUMS)
        return NULL;
    sum = scan->alike_in_use < scan->alike.count
              ? scan->alike.items[scan->alike_in_use]
              : list_add_new(&scan->alike, scan->scratch, sizeof *sum);
    if (!sum)
        return NULL;
    scan->alike_in_use++;
    sum->call = *call;
    return sum;
}

/* Leaves the sum empty. The counts go with the last of the bins. */
static void add_to_rows(struct scan *scan, struct alike *sum)
{
    struct bin bins[BINS_AT_A_TIME];
    size_t count = 0;
    for (unsigned bucket = 0; bucket < HISTOGRAM_BUCKETS; bucket++) {
        if (!sum->buckets[bucket])
            continue;
        if (count == BINS_AT_A_TIME) {
            rows_add(scan->report, &sum->call, &(struct counts){0}, bins, count);
            count = 0;
        }
        bins[count++] =
            (struct bin){reader_ns(scan->reader, histogram_middle(bucket)), sum->buckets[bucket]};
        sum->buckets[bucket] = 0;
    }
    rows_add(scan->report, &sum->call, &sum->counts, bins, count);
    sum->counts = (struct counts){0};
}

void alike_add_to_rows(struct scan *scan)
{
    for (size_t i = 0; i < scan->alike_in_use; i++)
        add_to_rows(scan, scan->alike.items[i]);
    scan->alike_in_use = 0;
}
