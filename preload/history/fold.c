#include "preload/history/fold.h"

enum {
    NAMED_SOURCES = 128, /* in an interval; a quarter of that with each of the first pressures */
    DETAIL_PRESSURES = 2,
    SLOTS_TRIED = 8,
};

void fold_weigh(struct fold_scale *scale, uint64_t total)
{
    scale->counts[total ? 64 - __builtin_clzll(total) : 0]++;
}

uint64_t fold_light_total(const struct fold_scale *scale, unsigned pressure)
{
    uint32_t room =
        NAMED_SOURCES >> 2 * (pressure < DETAIL_PRESSURES ? pressure : DETAIL_PRESSURES);
    for (unsigned bits = 65; bits--; room -= scale->counts[bits]) {
        if (scale->counts[bits] > room)
            return bits ? UINT64_MAX >> (64 - bits) : 1;
    }
    return 0;
}

static uint64_t key_of(const struct profile_history_cell *cell, enum history_detail detail)
{
    if (detail == DETAIL_SOURCE)
        return (uint64_t)cell->detail << 32 | cell->source;
    return detail == DETAIL_FAMILY ? (uint64_t)cell->outcome << 32 | cell->family : 0;
}

static void merge(struct profile_history_cell *sum, const struct profile_history_cell *cell)
{
    uint8_t detail = sum->family != cell->family   ? DETAIL_NONE
                     : sum->source != cell->source ? DETAIL_FAMILY
                                                   : DETAIL_SOURCE;
    detail = cell->detail > detail ? cell->detail : detail;
    sum->detail = sum->detail > detail ? sum->detail : detail;
    sum->figures.count += cell->figures.count;
    sum->figures.total += cell->figures.total;
    sum->figures.child_ticks += cell->figures.child_ticks;
    sum->figures.amount += cell->figures.amount;
    if (cell->figures.max_ticks > sum->figures.max_ticks) {
        sum->figures.max_ticks = cell->figures.max_ticks;
        sum->figures.max_start_ticks = cell->figures.max_start_ticks;
    }
}

/* A slot that leads outside the interval's cells is free, so none is ever cleared. When all that
 * are tried are taken, a key gets a second cell, which only costs room. */
void fold_add(struct fold *fold, const struct profile_history_cell *cell,
              enum history_detail detail)
{
    uint64_t key = key_of(cell, detail), hash = key * 0x9e3779b97f4a7c15U >> (64 - FOLD_SLOT_BITS);
    uint16_t *slot = NULL;
    for (unsigned i = 0; i < SLOTS_TRIED; i++) {
        slot = &fold->slots[(hash + i) % (1U << FOLD_SLOT_BITS)];
        if (*slot < fold->first || *slot >= fold->count)
            break;
        if (key_of(&fold->cells[*slot], detail) == key) {
            merge(&fold->cells[*slot], cell);
            return;
        }
    }
    *slot = (uint16_t)fold->count;
    fold->cells[fold->count++] = *cell;
}

/* Goes over the interval that was just written, twice: first moving the heavy cells to its start,
 * where the light ones will not join them. */
static void fold_light_cells(struct fold *fold, enum history_detail detail, unsigned pressure)
{
    struct fold_scale scale = {0};
    struct profile_history_cell *cells = fold->cells;
    uint32_t end = fold->count;
    for (uint32_t i = fold->first; i < end; i++)
        fold_weigh(&scale, cells[i].figures.total);
    uint64_t light = fold_light_total(&scale, pressure);
    if (!light)
        return;
    for (uint32_t i = fold->first; i < end; i++) {
        struct profile_history_cell cell = cells[i];
        if (cell.figures.total > light && cell.detail < detail) {
            cells[i] = cells[fold->first];
            cells[fold->first++] = cell;
        }
    }
    fold->count = fold->first;
    for (uint32_t i = fold->first; i < end; i++) {
        struct profile_history_cell cell = cells[i];
        fold_add(fold, &cell, detail);
    }
}

void fold_cells(struct fold *fold, const struct profile_history_cell *cells, uint32_t count,
                enum history_kind kind, uint32_t now, unsigned pressure)
{
    unsigned haste = pressure > DETAIL_PRESSURES ? pressure - DETAIL_PRESSURES : 0;
    fold->count = 0;
    for (uint32_t i = 0; i < count;) {
        struct profile_history_cell cell = cells[i];
        unsigned level = history_level(cell.second, now, haste);
        level = cell.level > level ? cell.level : level;
        uint32_t width = history_width(level), second = cell.second - cell.second % width;
        uint32_t first = fold->first = fold->count;
        do {
            cell = cells[i++];
            cell.second = second;
            cell.level = (uint8_t)level;
            fold_add(fold, &cell, DETAIL_SOURCE);
        } while (i < count && cells[i].second - second < width && cells[i].level <= level);
        fold_light_cells(fold, DETAIL_FAMILY, pressure);
        /* A function's calls stay exact, but samples are an estimate in any case. */
        fold->first = first;
        if (kind == HISTORY_CPU && pressure)
            fold_light_cells(fold, DETAIL_NONE, pressure - 1);
    }
}
