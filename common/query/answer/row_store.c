#include "common/query/answer/row_store.h"

#include "common/base/recycler.h"
#include "common/query/answer/packing.h"

/* A packed row that is opened once more than this becomes whole. */
enum { MOST_OPENINGS = 3 };

enum { FIRST_SLOTS = 128, SLOT_GROWTH = 4 };

/* The table's item for a packed row points at `bytes`, and so is odd. */
struct packed_row {
    uint8_t openings;
    uint8_t bytes[];
};

struct index_slot {
    uint32_t hash;
    uint32_t position; /* among the table's items, from 1; 0 in a free slot */
};

/* Allocated only once a row is packed. */
struct workbench {
    struct row open, seen;
    struct bin open_bins[ROW_MOST_BINS], seen_bins[ROW_MOST_BINS];
    uint8_t bytes[PACKING_MOST_BYTES];
};

/* A thread, or a process where rows are by process alone. */
struct source {
    int32_t pid, tid;
    uint64_t unread_lanes;
};

struct store {
    struct row_store face; /* first, so that a table leads back here */
    struct report *report;
    struct list *items;
    struct row_choice choice;
    struct key_shape shape;
    struct row sample; /* the first that was packed */
    bool has_sample;
    size_t whole_rows;

    /* The items before `finished` have been admitted, and the slots lead to all the others. */
    size_t finished, carried;
    struct index_slot *slots;
    size_t slot_count;

    struct workbench *bench;
    size_t open_position; /* of bench->open, which is yet to be packed; 0 for none */
    uint8_t openings;     /* of that row */

    struct map sources;
    struct recycler spaces[2], scratch; /* face.pool is that of one space, and the other is idle */
};

static struct workbench *bench_of(struct store *store)
{
    if (!store->bench)
        store->bench = pool_take(store->report->pool, sizeof *store->bench);
    return store->bench;
}

static struct packed_row *packed_row_of(void *item)
{
    return (struct packed_row *)((uint8_t *)item - offsetof(struct packed_row, bytes));
}

static void *pack(struct store *store, const struct row *row, struct pool *pool)
{
    uint8_t *bytes = bench_of(store)->bytes;
    if (!store->has_sample)
        memcpy(&store->sample, row, sizeof *row);
    store->has_sample = true;
    size_t size = packing_pack(bytes, row, &store->sample);
    struct packed_row *packed = pool_take(pool, sizeof *packed + size);
    return memcpy(packed->bytes, bytes, size);
}

/* Lasts until the next call. */
static struct row *see(struct store *store, void *item)
{
    if (!table_item_is_packed(item))
        return item;
    packing_unpack(&store->bench->seen, store->bench->seen_bins, item, &store->sample);
    return &store->bench->seen;
}

static const struct row *unpack(struct row_store *face, void *item)
{
    struct row *row = see((struct store *)face, item);
    counts_cover_self_time(&row->counts);
    return row;
}

static void close_row(struct row_store *face)
{
    struct store *store = (struct store *)face;
    if (!store->open_position)
        return;
    void *item = pack(store, &store->bench->open, face->pool);
    packed_row_of(item)->openings = store->openings;
    store->items->items[store->open_position - 1] = item;
    store->open_position = 0;
}

static struct index_slot *free_slot(const struct store *store, uint32_t hash)
{
    size_t i = hash;
    while (store->slots[i & (store->slot_count - 1)].position)
        i++;
    return &store->slots[i & (store->slot_count - 1)];
}

static void make_room_for_slot(struct store *store)
{
    struct index_slot *old = store->slots;
    size_t old_count = store->slot_count;
    if ((store->items->count - store->finished) * 4 < old_count * 3)
        return;
    store->slot_count = old_count * SLOT_GROWTH;
    store->slots = pool_take(store->report->pool, store->slot_count * sizeof *old);
    for (size_t i = 0; i < old_count; i++) {
        if (old[i].position)
            *free_slot(store, old[i].hash) = old[i];
    }
}

static void add_item(struct store *store, void *item, uint32_t hash)
{
    make_room_for_slot(store);
    list_add(store->items, store->report->pool, item);
    *free_slot(store, hash) = (struct index_slot){hash, (uint32_t)store->items->count};
}

static uint32_t hash_of(const struct store *store, const struct row_key *key)
{
    return (uint32_t)(key_shape_hash(&store->shape, key) >> 32);
}

static struct row *add_row(struct store *store, const struct row_key *key, uint32_t hash)
{
    struct row *row;
    if (store->items->count - store->finished < store->whole_rows + store->carried) {
        row = pool_take(store->face.pool, sizeof *row);
    } else {
        row = &bench_of(store)->open;
        *row = (struct row){.bins = store->bench->open_bins, .bin_capacity = ROW_MOST_BINS};
        store->open_position = store->items->count + 1;
        store->openings = 1;
    }
    key_shape_narrow(&store->shape, &row->key, key);
    add_item(store, row, hash);
    return row;
}

static struct row *make_whole(struct store *store, const struct row *row)
{
    struct row *whole = memcpy(pool_take(store->face.pool, sizeof *row), row, sizeof *row);
    size_t size = row->bin_count * sizeof *row->bins;
    whole->bins = memcpy(pool_take(store->face.pool, size), row->bins, size);
    whole->bin_capacity = row->bin_count;
    return whole;
}

/* Returns NULL if the packed row at `position` has another key. */
static struct row *reopen(struct store *store, size_t position, const struct row_key *key)
{
    void **item = &store->items->items[position - 1];
    struct workbench *bench = bench_of(store);
    struct row *row = &bench->open;
    packing_unpack(row, bench->open_bins, *item, &store->sample);
    if (!key_shape_equal(&store->shape, &row->key, key))
        return NULL;
    store->openings = packed_row_of(*item)->openings + 1;
    if (store->openings > MOST_OPENINGS)
        return *item = make_whole(store, row);
    store->open_position = position;
    return row;
}

static struct row *open_row(struct row_store *face, const struct row_key *key)
{
    struct store *store = (struct store *)face;
    if (store->open_position && key_shape_equal(&store->shape, &store->bench->open.key, key))
        return &store->bench->open;
    uint32_t hash = hash_of(store, key);
    if (store->open_position) {
        __builtin_prefetch(&store->slots[hash & (store->slot_count - 1)]);
        close_row(face);
    }
    for (size_t i = hash;; i++) {
        struct index_slot slot = store->slots[i & (store->slot_count - 1)];
        if (!slot.position)
            break;
        if (slot.hash != hash)
            continue;
        struct row *row = store->items->items[slot.position - 1];
        if (table_item_is_packed(row))
            row = reopen(store, slot.position, key);
        if (row && key_shape_equal(&store->shape, &row->key, key))
            return row;
    }
    return add_row(store, key, hash);
}

static struct source *source_of(struct store *store, int32_t pid, int32_t tid)
{
    struct source key = {pid, store->report->table.by & BY_THREAD ? tid : 0, 0};
    return map_get(&store->sources, store->report->pool, &key,
                   offsetof(struct source, unread_lanes), sizeof key);
}

/* Admits or drops the rows that are finished, and takes the others out of the table. */
static void sift(struct store *store, struct list *unfinished, struct pool *scratch)
{
    struct list *items = store->items;
    const struct source *source = NULL;
    size_t kept = store->finished;
    for (size_t i = kept; i < items->count; i++) {
        struct row *row = see(store, items->items[i]);
        if (!source || source->pid != row->key.pid || source->tid != row->key.tid)
            source = source_of(store, row->key.pid, row->key.tid);
        /* Any lane may add to the rows of a crowd, which have no pid. */
        if (!source->pid || source->unread_lanes) {
            list_add(unfinished, scratch, items->items[i]);
            continue;
        }
        counts_cover_self_time(&row->counts);
        if (choice_admit(&store->choice, store->report, row))
            items->items[kept++] = items->items[i];
    }
    items->count = kept;
}

/* Moves all that is still needed out of the present space. */
static void settle(struct store *store)
{
    close_row(&store->face);
    struct pool *scratch = recycler_empty(&store->scratch);
    struct pool *fresh = recycler_empty(&store->spaces[store->face.pool == &store->spaces[0].pool]);
    struct list *items = store->items, unfinished = {0};
    sift(store, &unfinished, scratch);
    bool may_yet_lose = store->choice.first;
    if (may_yet_lose)
        choice_keep_first(&store->choice, store->report, scratch);
    for (size_t i = may_yet_lose ? 0 : store->finished; i < items->count; i++)
        items->items[i] =
            pack(store, see(store, items->items[i]), may_yet_lose ? fresh : store->report->pool);
    store->finished = items->count;
    store->carried = unfinished.count;
    memset(store->slots, 0, store->slot_count * sizeof *store->slots);
    LIST_EACH (void, item, &unfinished) {
        struct row *row = see(store, item);
        add_item(store, pack(store, row, fresh), hash_of(store, &row->key));
    }
    store->face.pool = fresh;
}

static void expect_lane(struct row_store *face, int32_t pid, int32_t tid)
{
    source_of((struct store *)face, pid, tid)->unread_lanes++;
}

/* Settling costs as much as the rows that it moves, so it waits for as many new ones. */
static void end_lane(struct row_store *face, int32_t pid, int32_t tid)
{
    struct store *store = (struct store *)face;
    struct source *source = source_of(store, pid, tid);
    if (!source->unread_lanes || --source->unread_lanes)
        return;
    size_t fresh = store->items->count - store->finished - store->carried;
    if (fresh > store->whole_rows / 4 && fresh > store->carried && fresh > store->choice.first &&
        fresh > store->slot_count / 64)
        settle(store);
}

/* A later profile may add to any row, and blocks are added after all of a process's lanes. */
static bool rows_end_with_lanes(const struct report *report, const struct row_choice *choice)
{
    return report->table.by & (BY_THREAD | BY_PROCESS) && !choice->is_across_runs &&
           !report->request.many && report->request.kind != ROWS_HEAP;
}

static void leave_out_what_varies(struct row_key *mask)
{
#define KEY(id, field, type, name, dimensions, slot, frame, traits, value)                         \
    if (VARIES_BY_RUN & (traits) && COLUMN_##id != COLUMN_SOURCE)                                  \
        memset(&mask->field, 0, sizeof(KEY_TYPE_##type));
#include "common/query/dimensions.def"
    mask->namesakes = 0;
}

void row_store_attach(struct report *report, const struct row_choice *choice, size_t whole_rows)
{
    struct pool *pool = report->pool;
    struct store *store = pool_take(pool, sizeof *store);
    *store = (struct store){
        .face = {.open = open_row, .close = close_row, .unpack = unpack},
        .report = report,
        .items = &report->table.rows.entries,
        .choice = *choice,
        .whole_rows = whole_rows,
        .slots = pool_take(pool, FIRST_SLOTS * sizeof *store->slots),
        .slot_count = FIRST_SLOTS,
        .spaces = {{.lender = pool}, {.lender = pool}},
        .scratch = {.lender = pool},
    };
    store->face.pool = recycler_empty(&store->spaces[0]);
    if (rows_end_with_lanes(report, choice)) {
        store->face.expect_lane = expect_lane;
        store->face.end_lane = end_lane;
    }
    struct row_key mask;
    dimensions_mask(&mask, report->table.by);
    if (choice->is_across_runs)
        leave_out_what_varies(&mask);
    key_shape_of_mask(&store->shape, &mask);
    report->table.store = &store->face;
}

void row_store_choose(struct report *report)
{
    struct store *store = (struct store *)report->table.store;
    struct list *items = store->items;
    if (choice_judges_rows(&store->choice, report)) {
        size_t kept = store->finished;
        for (size_t i = kept; i < items->count; i++) {
            if (choice_admit(&store->choice, report, table_row(&report->table, i)))
                items->items[kept++] = items->items[i];
        }
        items->count = kept;
    }
    choice_keep_first(&store->choice, report, recycler_empty(&store->scratch));
}
