/* Each row is read once, for a few numbers that stand for it, and those are sorted digit by digit.
 * A million rows are far too many to visit for each comparison. */
#include "common/query/answer/order.h"

#include "common/query/figures.h"

enum { DIGIT_BITS = 11, DIGITS = 1 << DIGIT_BITS };

#define NULL_PLACE UINT64_MAX

/* From the one that matters least. */
enum criterion { ON_CALLS, ON_TOTAL, ON_COLUMN, CRITERIA };

struct ordering {
    size_t count;
    uint64_t *places[CRITERIA]; /* for each row; the lowest goes first */
    uint32_t *order, *spare;    /* the rows' indexes */
};

struct placed_text {
    const char *text;
    uint64_t arrival, place;
};

static uint64_t descending(uint64_t number)
{
    return NULL_PLACE - 1 - least_of(number, NULL_PLACE - 1);
}

/* For a text, only the number of its entry in `texts`. */
static uint64_t place_of(struct cell cell, enum column_id id, struct map *texts, struct pool *pool)
{
    if (cell.is_null)
        return NULL_PLACE;
    if (!cell.text)
        return columns[id].traits & IS_KEY ? cell.number : descending(cell.number);
    size_t known = texts->entries.count;
    struct placed_text *text = map_get(texts, pool, &cell.text, sizeof cell.text, sizeof *text);
    if (texts->entries.count > known)
        text->arrival = known;
    return text->arrival;
}

static bool reads_earlier(const void *a, const void *b, const void *context)
{
    (void)context;
    const struct placed_text *left = a, *right = b;
    return strverscmp(left->text, right->text) < 0;
}

static void place_texts(struct ordering *ordering, struct list *texts, struct pool *pool)
{
    uint64_t *by_arrival = pool_take(pool, texts->count * sizeof *by_arrival);
    list_sort(texts, pool, reads_earlier, NULL);
    const struct placed_text *last = NULL;
    LIST_EACH (struct placed_text, text, texts) {
        text->place = last ? last->place + reads_earlier(last, text, NULL) : 0;
        by_arrival[text->arrival] = text->place;
        last = text;
    }
    uint64_t *places = ordering->places[ON_COLUMN];
    for (size_t i = 0; i < ordering->count; i++)
        places[i] = places[i] == NULL_PLACE ? NULL_PLACE : by_arrival[places[i]];
}

static void find_places(struct ordering *ordering, struct report *report, enum column_id id,
                        struct pool *pool)
{
    struct map texts = {0};
    size_t i = 0;
    TABLE_EACH (row, &report->table) {
        ordering->places[ON_CALLS][i] = ~row->counts.calls;
        ordering->places[ON_TOTAL][i] = ~row->counts.total_ns;
        if (ordering->places[ON_COLUMN])
            ordering->places[ON_COLUMN][i] =
                place_of(column_cell(report, row, id), id, &texts, pool);
        ordering->order[i] = (uint32_t)i;
        i++;
    }
    if (texts.entries.count)
        place_texts(ordering, &texts.entries, pool);
}

static void sort_by_digit(struct ordering *ordering, const uint64_t *places, unsigned shift)
{
    uint32_t starts[DIGITS + 1] = {0}, *from = ordering->order, *to = ordering->spare;
    for (size_t i = 0; i < ordering->count; i++)
        starts[(places[i] >> shift) % DIGITS + 1]++;
    for (size_t digit = 1; digit < DIGITS; digit++)
        starts[digit] += starts[digit - 1];
    for (size_t i = 0; i < ordering->count; i++)
        to[starts[(places[from[i]] >> shift) % DIGITS]++] = from[i];
    ordering->order = to;
    ordering->spare = from;
}

static void sort_by(struct ordering *ordering, const uint64_t *places)
{
    uint64_t varying = 0;
    for (size_t i = 0; i < ordering->count; i++)
        varying |= places[i] ^ places[0];
    while (varying) {
        unsigned shift = (unsigned)__builtin_ctzll(varying);
        sort_by_digit(ordering, places, shift);
        varying &= ~((uint64_t)(DIGITS - 1) << shift);
    }
}

void order_rows(struct report *report, enum column_id id, struct pool *scratch)
{
    struct list *rows = &report->table.rows.entries;
    size_t count = rows->count, criteria = id == COLUMN_TOTAL ? ON_COLUMN : CRITERIA;
    struct ordering ordering = {count, .order = pool_take(scratch, count * sizeof(uint32_t)),
                                .spare = pool_take(scratch, count * sizeof(uint32_t))};
    for (size_t i = 0; i < criteria; i++)
        ordering.places[i] = pool_take(scratch, count * sizeof(uint64_t));
    find_places(&ordering, report, id, scratch);
    for (size_t i = 0; i < criteria; i++)
        sort_by(&ordering, ordering.places[i]);
    if (!count)
        return;
    void **unsorted = memcpy(ordering.places[0], rows->items, count * sizeof *rows->items);
    for (size_t i = 0; i < count; i++)
        rows->items[i] = unsorted[ordering.order[i]];
}
