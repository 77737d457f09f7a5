#include "common/screen/grid.h"

#include <string.h>

/* A longer value pushes its own row out of line rather than every other row apart. */
enum { WIDEST_COLUMN = 56, GUTTER = 2, LONGEST_LINE = 8192 };

static const char ellipsis[] = "...";

static bool continues_character(char byte)
{
    return (byte & 0xc0) == 0x80;
}

/* East Asian scripts and emoji take two cells. */
static size_t width_of(const struct text *text)
{
    size_t width = 0;
    for (size_t i = 0; i < text->size; i++) {
        unsigned char byte = text->bytes[i];
        width +=
            !continues_character((char)byte) + ((byte >= 0xe3 && byte <= 0xed) || byte == 0xf0);
    }
    return width;
}

bool grid_pass(struct grid *grid)
{
    grid->owed_spaces = grid->indent;
    return ++grid->pass <= 2;
}

static void print_cell(struct grid *grid, unsigned how, const struct text *shown, size_t room)
{
    size_t width = width_of(shown), padding = room > width ? room - width : 0;
    grid->owed_spaces += how & GRID_LEFT ? 0 : padding;
    if (shown->size) {
        text_format(grid->out, "%*s%s", (int)grid->owed_spaces, "", shown->bytes);
        grid->owed_spaces = 0;
    }
    grid->owed_spaces += GUTTER + (how & GRID_LEFT ? padding : 0);
}

void grid_cell(struct grid *grid, unsigned how, const char *value)
{
    unsigned column = grid->column++;
    if (column >= GRID_COLUMNS || (grid_is_printing(grid) && !grid->filled[column]))
        return;
    TEXT_LOCAL(shown, LONGEST_LINE);
    if (value)
        text_escaped(&shown, value, strlen(value));
    if (grid_is_printing(grid)) {
        print_cell(grid, how, &shown, grid->widths[column]);
        return;
    }
    size_t width = width_of(&shown);
    grid->filled[column] |= width && !(how & GRID_TITLE);
    if (width > grid->widths[column])
        grid->widths[column] = width < WIDEST_COLUMN ? width : WIDEST_COLUMN;
}

void grid_end_row(struct grid *grid)
{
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

void grid_add_tail(struct text *text, const char *string, size_t room)
{
    size_t size = strlen(string);
    if (size > room) {
        text_add(text, ellipsis);
        string += size - (room - strlen(ellipsis));
        const char *folder = strchr(string, '/');
        for (string = folder ? folder : string; continues_character(*string);)
            string++;
    }
    text_add(text, string);
}

void grid_add_head(struct text *text, const char *string, size_t room)
{
    size_t size = strlen(string);
    if (size <= room) {
        text_add(text, string);
        return;
    }
    for (size = room - strlen(ellipsis); size && continues_character(string[size]);)
        size--;
    text_append(text, string, size);
    text_add(text, ellipsis);
}
