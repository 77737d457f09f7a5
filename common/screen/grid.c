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
    grid->has_widths = false;
    if (grid->pass == 1)
        settle_widths(grid);
    return ++grid->pass <= 2;
}

/* A cell's text as it is safe to show. */
struct shown {
    const char *bytes;
    size_t size, width;
};

/* Most cells of a long table take this path, and a library call for each part would double its
 * time.
 */
static void put_after_spaces(struct text *out, size_t spaces, struct shown shown)
{
    enum { FEW_SPACES = 32 };
    if (spaces > FEW_SPACES || out->capacity - out->size <= FEW_SPACES + shown.size) {
        text_repeat(out, ' ', spaces);
        text_append(out, shown.bytes, shown.size);
        return;
    }
    char *at = memset(out->bytes + out->size, ' ', FEW_SPACES);
    *(char *)mempcpy(at + spaces, shown.bytes, shown.size) = '\0';
    out->size += spaces + shown.size;
}

static void print_cell(struct grid *grid, unsigned how, struct shown shown, size_t room)
{
    size_t padding = room > shown.width ? room - shown.width : 0;
    grid->owed_spaces += how & GRID_LEFT ? 0 : padding;
    if (shown.size) {
        put_after_spaces(grid->out, grid->owed_spaces, shown);
        grid->owed_spaces = 0;
    }
    grid->owed_spaces += GUTTER + (how & GRID_LEFT ? padding : 0);
}

static void print_fitted(struct grid *grid, unsigned how, const char *value, size_t room)
{
    TEXT_LOCAL(fitted, LONGEST_LINE);
    fit_any(&fitted, value, room);
    print_cell(grid, how, (struct shown){fitted.bytes, fitted.size, fit_width(fitted.bytes)}, room);
}

static void measure_cell(struct grid *grid, unsigned column, unsigned how, size_t width)
{
    grid->hows[column] |= width || how & GRID_TITLE ? how : 0;
    grid->filled[column] |= width && !(how & GRID_TITLE);
    if (width > grid->widths[column])
        grid->widths[column] = width;
}

static inline void take_cell(struct grid *grid, unsigned column, unsigned how, struct shown shown)
{
    if (!grid_is_printing(grid))
        measure_cell(grid, column, how, shown.width);
    else if (grid->width && how & GRID_LEFT)
        print_fitted(grid, how, shown.bytes, grid->widths[column]);
    else
        print_cell(grid, how, shown, grid->widths[column]);
}

/* Nearly every value is printable ASCII, which needs no copy and has a cell for each byte. */
static bool is_plain(const char *value, size_t size)
{
    const uint64_t ones = UINT64_MAX / UINT8_MAX;
    uint64_t outside = 0, word;
    /* A byte below a space borrows, and one above a tilde has or gains its top bit. */
    for (; size >= sizeof word; size -= sizeof word, value += sizeof word) {
        memcpy(&word, value, sizeof word);
        outside |= ((word - ' ' * ones) | (word + ones) | word) & 0x80 * ones;
    }
    for (; size; size--, value++)
        outside |= (unsigned char)(*value - ' ') > '~' - ' ';
    return !outside;
}

void grid_cell(struct grid *grid, unsigned how, const char *value)
{
    unsigned column = grid->column++;
    if (column >= GRID_COLUMNS || (grid_is_printing(grid) && !grid->filled[column]))
        return;
    size_t size = value && *value ? strlen(value) : 0;
    if (size < LONGEST_LINE && is_plain(value, size)) {
        take_cell(grid, column, how, (struct shown){value ?: "", size, size});
        return;
    }
    TEXT_LOCAL(escaped, LONGEST_LINE);
    text_escaped(&escaped, value, size);
    take_cell(grid, column, how,
              (struct shown){escaped.bytes, escaped.size, fit_width(escaped.bytes)});
}

void grid_end_row(struct grid *grid)
{
    enum { ENOUGH_ROWS = 20000 };
    if (grid_is_printing(grid))
        text_add(grid->out, "\n");
    else
        grid->has_widths = ++grid->measured_rows > ENOUGH_ROWS && !grid->width && !screen_width;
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
