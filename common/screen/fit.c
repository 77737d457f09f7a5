#include "common/screen/fit.h"

static const char ellipsis[] = "...";

enum { ELLIPSIS_CELLS = sizeof ellipsis - 1, LONGEST_NAME = 8192 };

static const struct {
    unsigned first : 24, cells : 8;
} widths[] = {
#include "common/screen/widths.def"
};

static size_t cells_of(uint32_t code)
{
    if (code < widths[0].first)
        return 1;
    size_t low = 0;
    for (size_t high = sizeof widths / sizeof *widths; high - low > 1;) {
        size_t middle = (low + high) / 2;
        *(widths[middle].first <= code ? &low : &high) = middle;
    }
    return widths[low].cells;
}

/* Moves past one character, and returns its cells. */
static size_t step(const char **at)
{
    uint32_t code = (unsigned char)*(*at)++;
    if (code < 0xc0)
        return 1;
    code &= code < 0xe0 ? 0x1f : code < 0xf0 ? 0x0f : 0x07;
    while ((**at & 0xc0) == 0x80)
        code = code << 6 | (*(*at)++ & 0x3f);
    return cells_of(code);
}

size_t fit_width(const char *string)
{
    size_t width = 0;
    while (*string)
        width += step(&string);
    return width;
}

/* Adds as much of the start as fits, and returns the cells that are left. */
static size_t add_start(struct text *out, const char *string, size_t room)
{
    const char *end = string;
    for (const char *next = end; *next; end = next) {
        size_t cells = step(&next);
        if (cells > room)
            break;
        room -= cells;
    }
    text_append(out, string, (size_t)(end - string));
    return room;
}

void fit_start(struct text *out, const char *string, size_t room)
{
    bool fits = fit_width(string) <= room;
    add_start(out, string, fits ? room : room - ELLIPSIS_CELLS);
    text_add(out, fits ? "" : ellipsis);
}

void fit_ends(struct text *out, const char *string, size_t room)
{
    size_t width = fit_width(string);
    if (width <= room) {
        text_add(out, string);
        return;
    }
    room -= ELLIPSIS_CELLS;
    /* The start gives way to a file's name, if that can then be whole. */
    size_t start_room = room / 3, name_width = fit_width(strrchr(string, '/') ?: string);
    if (name_width <= room && start_room > room - name_width)
        start_room = room - name_width;
    /* With no room for more, the end of a path tells more than its first slash. */
    if (*string == '/' && start_room <= 1)
        start_room = 0;
    room -= start_room - add_start(out, string, start_room);
    text_add(out, ellipsis);
    while (width > room)
        width -= step(&string);
    /* A mark would join the ellipsis. */
    for (const char *next = string; *next && !step(&next);)
        string = next;
    text_add(out, string);
}

static bool is_in_word(char c)
{
    return c == '_' || (c >= '0' && c <= '9') || ((c | ' ') >= 'a' && (c | ' ') <= 'z');
}

/* Leaves out what stands in brackets right after a word, and adds `stand_in` for it. So the
 * brackets of Rust's <T as Trait>::f and of (anonymous namespace) stay, as does operator<. */
static void add_without(struct text *out, const char *name, const char *brackets,
                        const char *stand_in)
{
    static const char word[] = "operator";
    enum { WORD_SIZE = sizeof word - 1 };
    size_t depth = 0;
    for (const char *at = name; *at; at++) {
        if (depth) {
            depth += *at == brackets[0];
            depth -= *at == brackets[1] && !(*at == '>' && at[-1] == '-');
        } else if (*at == brackets[0] && at != name && is_in_word(at[-1]) && at[1] != brackets[1] &&
                   (at - name < WORD_SIZE || strncmp(at - WORD_SIZE, word, WORD_SIZE) != 0)) {
            depth = 1;
            text_add(out, stand_in);
        } else {
            text_append(out, at, 1);
        }
    }
}

void fit_any(struct text *out, const char *string, size_t room)
{
    TEXT_LOCAL(plain, LONGEST_NAME);
    TEXT_LOCAL(bare, LONGEST_NAME);
    /* A path may follow a name, and its brackets are not ours to drop. */
    const char *path = string + strcspn(string, "/");
    if (fit_width(string) > room) {
        text_append(&bare, string, (size_t)(path - string));
        add_without(&plain, bare.bytes, "<>", "");
        bare.size = 0;
        if (fit_width(plain.bytes) + fit_width(path) > room)
            add_without(&bare, plain.bytes, "()", "()");
        else
            text_add(&bare, plain.bytes);
        text_add(&bare, path);
        string = bare.bytes;
    }
    (strstr(string, " < ") ? fit_start : fit_ends)(out, string, room);
}
