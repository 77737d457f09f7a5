/* A year of history in a fixed number of cells. */
#include "preload/history/fold.h"

#include "tests/unit/check.h"

enum { CAPACITY = 8192, SOURCES = 4, DAY = 86400, STALL_SECOND = 1234, HEAVY = 77 };

static struct profile_history_cell blocks[2][CAPACITY];
static struct fold fold = {.cells = blocks[0]};

static void refold(uint32_t now, unsigned pressure)
{
    const struct profile_history_cell *old = fold.cells;
    fold.cells = blocks[old == blocks[0]];
    fold_cells(&fold, old, fold.count, HISTORY_CALLS, now, pressure);
}

static void add(uint32_t second, profile_ref source, profile_ref family, uint64_t ticks)
{
    if (fold.count == CAPACITY)
        refold(second, 0);
    CHECK(fold.count < CAPACITY);
    fold.cells[fold.count++] = (struct profile_history_cell){
        source, family, second, .figures = {1, ticks, 0, 3, ticks, second}};
}

static void test_a_year(void)
{
    uint64_t added = 0, counted = 0, bytes = 0;
    uint32_t now = 0, fine = 0, end = 0;
    /* Every second of the first and last hours, and some in between. */
    for (; now < 365 * DAY; now += now < 3600 || now > 365 * DAY - 3600 ? 1 : 97)
        for (profile_ref source = 1; source <= SOURCES; source++, added++)
            add(now, source, source, now == STALL_SECOND && source == 1 ? 1000000 : 10);
    refold(now, 0);
    for (const struct profile_history_cell *cell = fold.cells; cell < fold.cells + fold.count;
         cell++) {
        uint32_t width = history_width(cell->level);
        CHECK(cell->second % width == 0 && cell->detail == DETAIL_SOURCE);
        CHECK(cell->second >= end || cell->second + width == end);
        end = cell->second + width;
        counted += cell->figures.count;
        bytes += cell->figures.amount;
        fine += cell->second >= now - HISTORY_FINE_SECONDS && width == 1;
        bool has_stall = cell->source == 1 && cell->second == 0;
        CHECK(cell->figures.max_ticks == (has_stall ? 1000000 : 10));
        CHECK(!has_stall || cell->figures.max_start_ticks == STALL_SECOND);
    }
    CHECK(counted == added && bytes == 3 * added && fine == SOURCES * HISTORY_FINE_SECONDS);
}

static void test_a_crowded_second(void)
{
    fold.count = 0;
    for (profile_ref source = 1; source <= 1000; source++)
        add(5, source, source % 2, source == HEAVY ? 5000 : 10);
    refold(6, 0);
    CHECK(fold.count == 3 && fold.cells[0].source == HEAVY &&
          fold.cells[0].detail == DETAIL_SOURCE);
    for (int i = 1; i < 3; i++) {
        CHECK(fold.cells[i].detail == DETAIL_FAMILY);
        CHECK(fold.cells[i].figures.count == (fold.cells[i].family == HEAVY % 2 ? 499 : 500));
    }
}

int main(void)
{
    test_a_year();
    test_a_crowded_second();
    return 0;
}
