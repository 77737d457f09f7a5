#include "common/screen/grid.h"

#include <string.h>

#include "common/screen/fit.h"

/* Without a screen, a longer value pushes its own row out of line rather than every other row
 * apart. */
enum { WIDEST_COLUMN = 56, GUTTER = 2, LONGEST_LINE = 8192 };

/* On a narrow screen, names shrink to each of these before further columns go. */
enum { READABLE_NAME = 24, RECOGNISABLE_NAME = 18, SHORT_NAME = 12, NARROWEST_NAME = 8 };

static size_t screen_width;

void grid_set_screen_width(size_t cells)
{
    screen_width = cells;
}

size_t grid_screen_width(void)
{
    return screen_width;
}

/* The table's width, if no name takes more than `name_room`. */
static size_t width_with(const struct grid *grid, size_t name_room)
{
    size_t width = grid->indent;
    for (size_t i = 0; i < GRID_COLUMNS; i++) {
        bool shrinks = grid->hows[i] & GRID_LEFT && grid->widths[i] > name_room;
        width += grid->filled[i] ? (shrinks ? name_room : grid->widths[i]) + GUTTER : 0;
    }
    return width > GUTTER ? width - GUTTER : 0;
}

static void drop_columns(struct grid *grid, enum grid_cell kind, size_t name_room)
{
    for (size_t i = 0; i < GRID_COLUMNS && width_with(grid, name_room) > grid->width; i++) {
        if (!(grid->hows[i] & kind))
            continue;
        grid->filled[i] = false;
        if (i + 1 < GRID_COLUMNS && grid->hows[i + 1] & GRID_JOINED)
            grid->filled[i + 1] = false;
    }
}

static void settle_widths(struct grid *grid)
{
    if (screen_width && (!grid->width || screen_width < grid->width))
        grid->width = screen_width;
    size_t name_room = grid->width ?: WIDEST_COLUMN;
    if (grid->width) {
        drop_columns(grid, GRID_SPARE, grid->readable_name ?: READABLE_NAME);
        drop_columns(grid, GRID_MINOR, grid->readable_name ?: READABLE_NAME);
        drop_columns(grid, GRID_ASIDE, grid->least_name ?: RECOGNISABLE_NAME);
        drop_columns(grid, GRID_LAST, SHORT_NAME);
        while (name_room > NARROWEST_NAME && width_with(grid, name_room) > grid->width)
            name_room--;
    }
    for (size_t i = 0; i < GRID_COLUMNS; i++) {
        if (grid->hows[i] & GRID_LEFT && grid->widths[i] > name_room)
            grid->widths[i] = name_room < NARROWEST_NAME ? NARROWEST_NAME : name_room;
    }
}

bool grid_pass(struct grid *grid)
{
    grid->owed_spaces = grid->indent;
    if (grid->pass == 1)
        settle_widths(grid);
    return ++grid->pass <= 2;
}

/* A cell's text as it is safe to show. */
struct shown {
    const char *bytes;
    size_t size, width;
};

/* Nearly every value is printable ASCII, which needs no copy and has a cell for each byte. */
static struct shown show(const char *value, struct text *escaped)
{
    size_t size = 0;
    while (value[size] >= ' ' && value[size] <= '~')
        size++;
    if (!value[size] && size < escaped->capacity)
        return (struct shown){value, size, size};
    text_escaped(escaped, value, strlen(value));
    return (struct shown){escaped->bytes, escaped->size, fit_width(escaped->bytes)};
}

static void print_cell(struct grid *grid, unsigned how, struct shown shown, size_t room)
{
    TEXT_LOCAL(fitted, LONGEST_LINE);
    if (grid->width && how & GRID_LEFT) {
        fit_any(&fitted, shown.bytes, room);
        shown = (struct shown){fitted.bytes, fitted.size, fit_width(fitted.bytes)};
    }
    size_t padding = room > shown.width ? room - shown.width : 0;
    grid->owed_spaces += how & GRID_LEFT ? 0 : padding;
    if (shown.size) {
        text_repeat(grid->out, ' ', grid->owed_spaces);
        text_append(grid->out, shown.bytes, shown.size);
        grid->owed_spaces = 0;
    }
    grid->owed_spaces += GUTTER + (how & GRID_LEFT ? padding : 0);
}

void grid_cell(struct grid *grid, unsigned how, const char *value)
{
    unsigned column = grid->column++;
    if (column >= GRID_COLUMNS || (grid_is_printing(grid) && !grid->filled[column]))
        return;
    TEXT_LOCAL(escaped, LONGEST_LINE);
    struct shown shown = show(value ?: "", &escaped);
    if (grid_is_printing(grid)) {
        print_cell(grid, how, shown, grid->widths[column]);
        return;
    }
    size_t width = shown.width;
    grid->hows[column] |= width || how & GRID_TITLE ? how : 0;
    grid->filled[column] |= width && !(how & GRID_TITLE);
    if (width > grid->widths[column])
        grid->widths[column] = width;
}

bool grid_skip_cell(struct grid *grid)
{
    enum { ENOUGH_ROWS = 20000 };
    bool is_filled = grid->column < GRID_COLUMNS && grid->filled[grid->column];
    bool is_measured = grid->measured_rows > ENOUGH_ROWS && !grid->width && !screen_width;
    bool skips = grid_is_printing(grid) ? !is_filled : is_filled && is_measured;
    grid->column += skips;
    return skips;
}

void grid_end_row(struct grid *grid)
{
    grid->measured_rows += !grid_is_printing(grid);
    if (grid_is_printing(grid))
        text_add(grid->out, "\n");
    grid->column = 0;
    grid->owed_spaces = grid->indent;
}

void grid_line(struct text *out, const char *format, ...)
{
    TEXT_LOCAL(line, LONGEST_LINE);
    va_list arguments;
    va_start(arguments, format);
    text_vformat(&line, format, arguments);
    va_end(arguments);
    text_escaped(out, line.bytes, line.size);
    text_add(out, "\n");
}
