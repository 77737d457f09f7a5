#include "common/screen/wrap.h"

#include "common/screen/fit.h"
#include "common/screen/grid.h"

enum { HANGING_INDENT = 2, NARROWEST_LINE = 40, LONGEST_PIECE = 4096 };

/* Copies the words that fit, and at least one. Returns what follows them. */
static const char *take_words(struct text *piece, const char *words, size_t room)
{
    for (size_t width = 0; *words;) {
        size_t spaces = strspn(words, " "), size = spaces + strcspn(words + spaces, " ");
        TEXT_LOCAL(word, LONGEST_PIECE);
        text_append(&word, words, size);
        width += fit_width(word.bytes);
        if (width > room && piece->size)
            return words + spaces;
        text_add(piece, word.bytes);
        words += size;
    }
    return words;
}

void wrap_line(struct text *out, const char *line, size_t width, size_t most_lines)
{
    size_t screen = grid_screen_width();
    if (screen >= NARROWEST_LINE && screen < width) {
        most_lines = (most_lines * width + screen - 1) / screen;
        width = screen;
    }
    size_t first_indent = strspn(line, " "), indent = first_indent;
    for (line += indent; *line; indent = first_indent + HANGING_INDENT) {
        TEXT_LOCAL(piece, LONGEST_PIECE);
        size_t room = width > 2 * indent ? width - indent : width / 2;
        line = take_words(&piece, line, --most_lines ? room : SIZE_MAX);
        text_format(out, "%*s", (int)(width - room), "");
        fit_ends(out, piece.bytes, room);
        text_add(out, *line ? "\n" : "");
    }
}
