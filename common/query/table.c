#include "common/query/table.h"

#include <string.h>

#include "common/query/figures.h"
#include "common/query/recent_rows.h"

/* Rounding to this many bits adds under 0.8% to the profile's own 3.2%. */
enum { BIN_BITS = 7 };

_Static_assert((64 - BIN_BITS + 2) << (BIN_BITS - 1) <= ROW_MOST_BINS, "room for every bin");

/* Fewer additions do not repay the memory of a shortcut. */
enum { MANY_ADDITIONS = 2048 };

void counts_add(struct counts *sum, const struct counts *part)
{
    if (part->timed && (!sum->timed || part->min_ns < sum->min_ns))
        sum->min_ns = part->min_ns;
    if (part->max_ns > sum->max_ns)
        sum->max_ns = part->max_ns;
    if (part->calls)
        heap_counts_add(&sum->heap, sum->calls, &part->heap);
    sum->calls += part->calls;
    sum->bytes += part->bytes;
    sum->errors += part->errors;
    sum->retries += part->retries;
    sum->timed += part->timed;
    sum->total_ns += part->total_ns;
    sum->nested_ns += part->nested_ns;
    sum->self_ns += part->self_ns;
    sum->contended += part->contended;
    sum->wait_ns += part->wait_ns;
    sum->hold_ns += part->hold_ns;
    sum->open_ns += part->open_ns;
    sum->probe_ns += part->probe_ns;
    sum->nested_bytes += part->nested_bytes;
    sum->samples += part->samples;
    sum->has_inner |= part->has_inner;
    sum->estimated |= part->estimated;
    sum->is_partial |= part->is_partial;
}

struct row *table_lookup(const struct table *table, const struct row_key *key)
{
    struct row_key own;
    dimensions_narrow(&own, table->by, key);
    return map_find(&table->rows, &own, sizeof own);
}

static struct row *get_row(struct table *table, struct pool *pool, const struct row_key *full)
{
    struct row_key key;
    dimensions_narrow(&key, table->by, full);
    if (table->limit && table->rows.entries.count >= table->limit &&
        !map_find(&table->rows, &key, sizeof key)) {
        key.file = NULL;
        key.lock = NULL;
    }
    return map_get(&table->rows, pool, &key, sizeof key, sizeof(struct row));
}

static struct row *get_recent_row(struct table *table, struct pool *pool, const struct row_key *key)
{
    if (++table->additions == MANY_ADDITIONS)
        table->recent = recent_rows_create(pool, table->by);
    /* While most calls make a row of their own, looking among the recent ones only costs. */
    if (!table->recent || table->rows.entries.count > table->additions / 2)
        return get_row(table, pool, key);
    struct row_key **place = recent_rows_place(table->recent, key);
    if (!*place)
        *place = (struct row_key *)get_row(table, pool, key);
    return (struct row *)*place;
}

static void add_to_rank(struct table *table, struct pool *pool, struct row *row, uint64_t total_ns)
{
    if (!row->ranks && !(row->ranks = pool_take(pool, sizeof *row->ranks)))
        return;
    if (!row->ranks->pending)
        row->ranks->pending = list_add(&table->pending, pool, row->ranks);
    row->ranks->total_ns.pending += total_ns;
}

struct row *table_add(struct table *table, struct pool *pool, const struct row_key *key,
                      const struct counts *counts, enum recursion recursion)
{
    struct row *row =
        table->store ? table->store->open(table->store, key) : get_recent_row(table, pool, key);
    if (!row)
        return NULL;
    if (counts->sample_serial && counts->sample_serial == row->last_sample)
        return row;
    row->last_sample = counts->sample_serial;
    uint64_t total_ns = counts_total_by(counts, table->by, recursion);
    counts_add(&row->counts, counts);
    if (total_ns != counts->total_ns) {
        row->counts.total_ns -= counts->total_ns - total_ns;
        row->counts.nested_ns += counts->total_ns - total_ns;
    }
    if (table->ranks && key->rank >= 0)
        add_to_rank(table, pool, row, total_ns);
    return row;
}

static uint64_t bin_of(uint64_t ns)
{
    int dropped = 64 - __builtin_clzll(ns | 1) - BIN_BITS;
    return dropped <= 0 ? ns : (ns >> dropped << dropped) + ((uint64_t)1 << (dropped - 1));
}

static bool make_room_for_bin(struct row *row, struct pool *pool)
{
    if (row->bin_count < row->bin_capacity)
        return true;
    uint32_t capacity = row->bin_capacity ? row->bin_capacity * 4 : 2;
    struct bin *bins = pool_take(pool, capacity * sizeof *bins);
    if (!bins)
        return false;
    if (row->bin_count)
        memcpy(bins, row->bins, row->bin_count * sizeof *bins);
    row->bins = bins;
    row->bin_capacity = capacity;
    return true;
}

/* The first bin that is no lower. A branch here would be mispredicted every other time. */
static uint32_t bin_place(const struct row *row, uint64_t ns)
{
    uint32_t low = 0, left = row->bin_count;
    for (uint32_t half; (half = left / 2); left -= half)
        low += half & -(uint32_t)(row->bins[low + half - 1].ns < ns);
    return low + (left && row->bins[low].ns < ns);
}

void row_add_bin(struct row *row, struct pool *pool, uint64_t ns, uint64_t count)
{
    ns = bin_of(ns);
    uint32_t low = bin_place(row, ns);
    if (low < row->bin_count && row->bins[low].ns == ns) {
        row->bins[low].count += count;
    } else if (make_room_for_bin(row, pool)) {
        memmove(row->bins + low + 1, row->bins + low, (row->bin_count++ - low) * sizeof *row->bins);
        row->bins[low] = (struct bin){ns, count};
    }
}

static uint64_t percentile_between(const struct row *row, unsigned permille, uint64_t least,
                                   uint64_t most)
{
    uint64_t total = 0, seen = 0;
    for (uint32_t i = 0; i < row->bin_count; i++)
        total += row->bins[i].count;
    for (uint32_t i = 0; i < row->bin_count; i++) {
        seen += row->bins[i].count;
        if (seen * 1000 < total * permille)
            continue;
        uint64_t ns = row->bins[i].ns;
        return ns > most ? most : ns < least ? least : ns;
    }
    return 0;
}

uint64_t row_percentile(const struct row *row, unsigned permille)
{
    return percentile_between(row, permille, row->counts.min_ns, row->counts.max_ns);
}

uint64_t row_size_percentile(const struct row *row, unsigned permille)
{
    return percentile_between(row, permille, row->counts.heap.least_size,
                              row->counts.heap.most_size);
}

static void book(struct rank_spread *spread, bool first, int32_t rank)
{
    if (first || spread->pending < spread->min)
        spread->min = spread->pending;
    if (first || spread->pending > spread->max) {
        spread->max = spread->pending;
        spread->max_rank = rank;
    }
    spread->sum += spread->pending;
    spread->pending = 0;
}

void table_end_rank(struct table *table, int32_t rank)
{
    LIST_EACH (struct row_ranks, ranks, &table->pending) {
        book(&ranks->total_ns, !ranks->seen, rank);
        ranks->seen++;
        ranks->pending = false;
    }
    table->pending.count = 0;
}

static bool takes_longer(const void *a, const void *b, const void *context)
{
    (void)context;
    const struct counts *left = &((const struct row *)a)->counts;
    const struct counts *right = &((const struct row *)b)->counts;
    if (left->total_ns != right->total_ns)
        return left->total_ns > right->total_ns;
    return left->calls > right->calls;
}

/* A rank is seen once for each of its profiles. */
static void finish_spread(struct rank_spread *spread, size_t seen, size_t rank_count)
{
    if (seen < rank_count)
        spread->min = 0;
    spread->mean = mean_of(spread->sum, seen < rank_count ? rank_count : seen);
}

void counts_cover_self_time(struct counts *counts)
{
    if (counts->total_ns >= counts->self_ns)
        return;
    counts->nested_ns -= counts->self_ns - counts->total_ns;
    counts->total_ns = counts->self_ns;
}

void table_finish(struct table *table, struct pool *pool, size_t rank_count)
{
    if (table->store)
        table->store->close(table->store);
    LIST_EACH (void, item, &table->rows.entries) {
        if (!table_item_is_packed(item))
            counts_cover_self_time(&((struct row *)item)->counts);
    }
    for (size_t i = 0; rank_count && i < table->rows.entries.count; i++) {
        struct row_ranks *ranks = table_row(table, i)->ranks;
        if (ranks)
            finish_spread(&ranks->total_ns, ranks->seen, rank_count);
    }
    if (!table->store)
        list_sort(&table->rows.entries, pool, takes_longer, NULL);
}

void table_regroup(struct table *table, struct pool *pool, const struct table *finer,
                   bool (*is_wanted)(const struct row *row))
{
    LIST_EACH (const struct row, row, &finer->rows.entries) {
        if (!is_wanted || is_wanted(row))
            table_add(table, pool, &row->key, &row->counts, false);
    }
    table_finish(table, pool, 0);
}

void table_merge_errors(struct table *table, struct pool *pool, const struct table *finer)
{
    LIST_EACH (const struct row, row, &finer->rows.entries) {
        if (row->key.error)
            table_add(table, pool, &row->key, &row->counts, false);
    }
    LIST_EACH (const struct row, row, &finer->rows.entries) {
        if (row->key.error)
            continue;
        struct row *failed = table_lookup(table, &row->key);
        if (failed)
            counts_add(&failed->counts, &row->counts);
        else
            list_add(&table->rows.entries, pool, row);
    }
    table_finish(table, pool, 0);
}
