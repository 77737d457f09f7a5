/* Text for a terminal: aligned columns and single lines, with users' bytes escaped.
 *
 * A grid stores nothing. Its rows are given twice, to be measured and then to be printed:
 *
 *     for (struct grid grid = {.out = out}; grid_pass(&grid);) { titles and rows }
 *
 * A column with a title but no values is left out. Where the screen's width is known, the cells
 * with GRID_LEFT are shortened to fit it. */
#ifndef CPROF_COMMON_SCREEN_GRID_H
#define CPROF_COMMON_SCREEN_GRID_H

#include "common/base/text.h"

enum { GRID_COLUMNS = 40 };

struct grid {
    struct text *out;
    unsigned indent;
    size_t width;         /* if not 0, it is no wider than this on any screen */
    size_t readable_name; /* if not 0, how much room its names get before figures go */
    size_t least_name;    /* if not 0, the same before GRID_ASIDE columns go */
    unsigned pass, column;
    size_t owed_spaces, measured_rows;
    bool has_widths; /* while measuring: of very many rows that stay whole, the first decide them */
    uint16_t widths[GRID_COLUMNS];
    uint8_t hows[GRID_COLUMNS];
    uint64_t filled; /* a bit for each column */
};

enum grid_cell {
    GRID_RIGHT = 0,
    GRID_LEFT = 1 << 0,
    GRID_TITLE = 1 << 1,
    GRID_SPARE = 1 << 2,  /* its column is left out where names would become too short */
    GRID_MINOR = 1 << 3,  /* likewise, once the spare ones are gone */
    GRID_ASIDE = 1 << 4,  /* left out where names would be hard to recognise */
    GRID_LAST = 1 << 5,   /* likewise, where little would be left of them */
    GRID_JOINED = 1 << 6, /* its column is left out with the one before it */
};

/* For all later grids. The default is 0: output goes to a file or a pipe, and stays whole. */
void grid_set_screen_width(size_t cells);
size_t grid_screen_width(void);

bool grid_pass(struct grid *grid);

static inline bool grid_is_printing(const struct grid *grid)
{
    return grid->pass == 2;
}

/* How many cells the next value may take before it is shortened; SIZE_MAX for any number. */
static inline size_t grid_room(const struct grid *grid)
{
    return grid_is_printing(grid) && grid->width && grid->column < GRID_COLUMNS
               ? grid->widths[grid->column]
               : SIZE_MAX;
}

/* `how` holds enum grid_cell flags. NULL is an empty cell. */
void grid_cell(struct grid *grid, unsigned how, const char *value);

/* Whether a value is printable ASCII, which needs no escapes and has a cell for each byte. */
bool grid_is_plain(const char *value, size_t size);

/* As grid_cell(), for a short string that is known to be so. */
void grid_plain_cell(struct grid *grid, unsigned how, const char *value, size_t size);

/* For a caller whose values are dear to make: a bit for each column whose cell would change
 * something in the next row. Only those need be given, each after grid_go_to(). */
static inline uint64_t grid_wanted_columns(const struct grid *grid)
{
    return grid_is_printing(grid) ? grid->filled : grid->has_widths ? ~grid->filled : UINT64_MAX;
}

static inline void grid_go_to(struct grid *grid, unsigned column)
{
    grid->column = column;
}

void grid_end_row(struct grid *grid);

/* Escapes the formatted text, and ends the line. */
void grid_line(struct text *out, const char *format, ...) __attribute__((format(printf, 2, 3)));

#endif
