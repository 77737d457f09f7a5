/* The group-by engine: calls go in, and rows by any dimensions come out. */
#ifndef CPROF_COMMON_QUERY_TABLE_H
#define CPROF_COMMON_QUERY_TABLE_H

#include "common/query/dimensions.h"
#include "common/query/heap/holdings.h"

struct counts {
    uint64_t calls, bytes;
    uint64_t errors;  /* every failed call */
    uint64_t retries; /* those of them that only mean "not now": EAGAIN, EINTR, a busy trylock */
    uint64_t timed;   /* the calls that the times stand for */
    uint64_t total_ns, self_ns, min_ns, max_ns;
    uint64_t nested_ns; /* what the total leaves out of recursive calls, to count it once */
    uint64_t contended, wait_ns, hold_ns;
    uint64_t open_ns;      /* the part of self_ns that is of calls which have not returned */
    uint64_t probe_ns;     /* and the part that is cprof's own, estimated */
    uint64_t nested_bytes; /* those of `bytes` that an enclosing call reports too */
    /* In CPU rows, `calls` is how many samples had the code on their stack, and this how many
     * found it running. */
    uint64_t samples;
    uint64_t sample_serial;  /* if not 0: a row takes only the first counts that come with it */
    struct heap_counts heap; /* in heap rows, whose `calls` are allocations, and bins sizes */
    bool has_inner;  /* some of the calls have their time in an operator's: see RECORD_INNER */
    bool estimated;  /* some times, or the heap's figures, were scaled up from samples */
    bool is_partial; /* a budget stopped the counting, so all of these are too low */
};

/* `count` calls took about `ns`. */
struct bin {
    uint64_t ns, count;
};

/* How a figure varies over the ranks of a job. */
struct rank_spread {
    uint64_t min, mean, max, sum;
    int32_t max_rank;
    uint64_t pending; /* the rank being read */
};

struct row {
    struct row_key key;
    struct counts counts;
    uint64_t threads, lifetime_ns, cpu_ns; /* of the threads that made these calls */
    /* In the overview: the part of self_ns that was a wait for a CPU, by the breakdown's estimate;
     * and what the recorder found of that in the slowest calls. */
    uint64_t queued_ns, preempted_ns;
    uint64_t last_thread, last_sample;
    struct bin *bins; /* the histogram, ascending; one duration always lands in the same bin */
    uint32_t bin_count, bin_capacity;
    struct row_ranks {
        struct rank_spread total_ns;
        uint32_t seen;
        bool pending;
    } * ranks;  /* NULL outside a job */
    void *user; /* for the caller */
};

/* No histogram has more. */
enum { ROW_MOST_BINS = 4096 };

/* Where the command keeps a table that may be very large: see answer/row_store.h. */
struct row_store {
    struct pool *pool; /* for the bins of the open row */
    /* Finds or adds a row, which may be changed until the next call of any of these. */
    struct row *(*open)(struct row_store *store, const struct row_key *key);
    void (*close)(struct row_store *store);
    const struct row *(*unpack)(struct row_store *store, void *item);
    /* Optional: told of all of a profile's lanes, and then of each that has been read. */
    void (*expect_lane)(struct row_store *store, int32_t pid, int32_t tid);
    void (*end_lane)(struct row_store *store, int32_t pid, int32_t tid);
};

struct table {
    unsigned by;             /* enum dimension */
    bool rolls_up;           /* whether all functions share a row; rows_add() sees to that */
    bool histograms;         /* whether rows get bins */
    bool ranks;              /* whether rows get their spread over ranks */
    size_t limit;            /* if not 0: past this many rows, further files and locks go unnamed */
    struct map rows;         /* rows.entries lists struct row; with a store, use table_row() */
    struct row_store *store; /* may be NULL */
    size_t omitted;          /* rows that came after those that were asked for */
    struct list pending;
    size_t additions;
    struct recent_rows *recent; /* NULL until there have been many additions */
};

static inline bool table_item_is_packed(const void *item)
{
    return (uintptr_t)item & 1;
}

/* A row of a finished table. With a store, it may last only until the next is asked for. */
static inline const struct row *table_row(const struct table *table, size_t index)
{
    enum { AHEAD = 8 };
    void **items = table->rows.entries.items;
    if (!table_item_is_packed(items[index]))
        return items[index];
    /* Sorted rows lie anywhere. */
    if (index + AHEAD < table->rows.entries.count) {
        __builtin_prefetch(items[index + AHEAD]);
        __builtin_prefetch((char *)items[index + AHEAD] + 64);
    }
    return table->store->unpack(table->store, items[index]);
}

/* Declares `row` for each of them in turn. `break` leaves only the present row. */
#define TABLE_EACH(row, table)                                                                     \
    for (size_t row##_at = 0; row##_at < (table)->rows.entries.count; row##_at++)                  \
        for (const struct row *row = table_row(table, row##_at); row; row = NULL)

/* The duration that `permille` thousandths of the timed calls did not exceed; 0 without any. */
uint64_t row_percentile(const struct row *row, unsigned permille);

/* Likewise the size of a heap row's blocks, to within a factor of two where sizes differ. */
uint64_t row_size_percentile(const struct row *row, unsigned permille);

/* Whether enough of the calls were timed for a mean or a percentile to speak for them all. */
static inline bool counts_have_typical_times(const struct counts *counts)
{
    return counts->estimated || counts->timed >= counts->calls / 2;
}

static inline uint64_t counts_mean_ns(const struct counts *counts)
{
    return counts->timed ? (counts->total_ns + counts->nested_ns) / counts->timed : 0;
}

/* All zero, with a max_rank of -1, outside a job. */
static inline struct rank_spread row_spread(const struct row *row)
{
    return row->ranks ? row->ranks->total_ns : (struct rank_spread){.max_rank = -1};
}

/* What calls add to the total of a row by these dimensions, where recursion counts once. */
static inline uint64_t counts_total_by(const struct counts *counts, unsigned by,
                                       enum recursion recursion)
{
    if (recursion == RECURSION_EDGE)
        return by & BY_PATH ? counts->self_ns : 0;
    return recursion && !(by & (BY_PARENT | BY_PATH)) ? 0 : counts->total_ns;
}

void counts_add(struct counts *sum, const struct counts *part);

/* For a finished row: the outermost of some recursive calls may be in another row, or still open.
 */
void counts_cover_self_time(struct counts *counts);

/* The row that calls with this key belong to, or NULL. The key may be finer than the table, which
 * has no store. */
struct row *table_lookup(const struct table *table, const struct row_key *key);

/* Adds calls, whose key is likewise, and returns their row. */
struct row *table_add(struct table *table, struct pool *pool, const struct row_key *key,
                      const struct counts *counts, enum recursion recursion);

void row_add_bin(struct row *row, struct pool *pool, uint64_t ns, uint64_t count);

/* Books to one rank what was added with a rank since the last call. */
void table_end_rank(struct table *table, int32_t rank);

/* Fills an empty table from a finer one, without histograms, and sorts it. `is_wanted` may be
 * NULL, for all of the finer rows. */
void table_regroup(struct table *table, struct pool *pool, const struct table *finer,
                   bool (*is_wanted)(const struct row *row));

/* The same for a table that is finer only by BY_ERROR. They share the rows that are the same in
 * both, which table_lookup() then does not find. */
void table_merge_errors(struct table *table, struct pool *pool, const struct table *finer);

/* Sorts by total time, unless a store will. A row that some of the ranks lack gets a minimum of 0.
 */
void table_finish(struct table *table, struct pool *pool, size_t rank_count);

#endif
