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

static bool is_filled(const struct grid *grid, size_t column)
{
    return grid->filled >> column & 1;
}

/* The table's width, if no name takes more than `name_room`. */
static size_t width_with(const struct grid *grid, size_t name_room)
{
    size_t width = grid->indent;
    for (size_t i = 0; i < GRID_COLUMNS; i++) {
        bool shrinks = grid->hows[i] & GRID_LEFT && grid->widths[i] > name_room;
        width += is_filled(grid, i) ? (shrinks ? name_room : grid->widths[i]) + GUTTER : 0;
    }
    return width > GUTTER ? width - GUTTER : 0;
}

static void drop_columns(struct grid *grid, enum grid_cell kind, size_t name_room)
{
    for (size_t i = 0; i < GRID_COLUMNS && width_with(grid, name_room) > grid->width; i++) {
        if (!(grid->hows[i] & kind))
            continue;
        grid->filled &= ~(UINT64_C(1) << i);
        if (i + 1 < GRID_COLUMNS && grid->hows[i + 1] & GRID_JOINED)
            grid->filled &= ~(UINT64_C(1) << (i + 1));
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

/* The rare paths are not inlined, so that the usual one needs no frame. */
static __attribute__((noinline)) void add_after_spaces(struct text *out, size_t spaces,
                                                       const char *bytes, size_t size)
{
    text_repeat(out, ' ', spaces);
    text_append(out, bytes, size);
}

/* Most cells of a long table take this path, and a library call for each part would double its
 * time. */
static inline void put_after_spaces(struct text *out, size_t spaces, struct shown shown)
{
    enum { FEW_SPACES = 32 };
    if (spaces > FEW_SPACES || out->capacity - out->size <= FEW_SPACES + shown.size) {
        add_after_spaces(out, spaces, shown.bytes, shown.size);
        return;
    }
    char *at = out->bytes + out->size;
    out->size += spaces + shown.size;
    memset(at, ' ', FEW_SPACES);
    at[spaces + shown.size] = '\0';
    memcpy(at + spaces, shown.bytes, shown.size);
}

static inline void print_cell(struct grid *grid, unsigned how, struct shown shown, size_t room)
{
    size_t padding = room > shown.width ? room - shown.width : 0;
    size_t before = grid->owed_spaces + (how & GRID_LEFT ? 0 : padding);
    grid->owed_spaces = GUTTER + (how & GRID_LEFT ? padding : 0) + (shown.size ? 0 : before);
    if (shown.size)
        put_after_spaces(grid->out, before, shown);
}

static __attribute__((noinline)) void print_fitted(struct grid *grid, unsigned how,
                                                   const char *value, size_t room)
{
    TEXT_LOCAL(fitted, LONGEST_LINE);
    fit_any(&fitted, value, room);
    print_cell(grid, how, (struct shown){fitted.bytes, fitted.size, fit_width(fitted.bytes)}, room);
}

static void measure_cell(struct grid *grid, unsigned column, unsigned how, size_t width)
{
    grid->hows[column] |= width || how & GRID_TITLE ? how : 0;
    grid->filled |= (uint64_t)(width && !(how & GRID_TITLE)) << column;
    if (width > grid->widths[column])
        grid->widths[column] = width;
}

static inline void take_cell(struct grid *grid, unsigned how, struct shown shown)
{
    unsigned column = grid->column++;
    if (column >= GRID_COLUMNS || (grid_is_printing(grid) && !is_filled(grid, column)))
        return;
    if (!grid_is_printing(grid))
        measure_cell(grid, column, how, shown.width);
    else if (grid->width && how & GRID_LEFT)
        print_fitted(grid, how, shown.bytes, grid->widths[column]);
    else
        print_cell(grid, how, shown, grid->widths[column]);
}

bool grid_is_plain(const char *value, size_t size)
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

void grid_plain_cell(struct grid *grid, unsigned how, const char *value, size_t size)
{
    take_cell(grid, how, (struct shown){value, size, size});
}

void grid_cell(struct grid *grid, unsigned how, const char *value)
{
    size_t size = value && *value ? strlen(value) : 0;
    if (size < LONGEST_LINE && grid_is_plain(value, size)) {
        grid_plain_cell(grid, how, value ?: "", size);
        return;
    }
    TEXT_LOCAL(escaped, LONGEST_LINE);
    text_escaped(&escaped, value, size);
    take_cell(grid, how, (struct shown){escaped.bytes, escaped.size, fit_width(escaped.bytes)});
}

void grid_end_row(struct grid *grid)
{
    enum { ENOUGH_ROWS = 20000 };
    if (grid_is_printing(grid))
        put_after_spaces(grid->out, 0, (struct shown){"\n", .size = 1});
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
