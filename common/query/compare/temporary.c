#include "common/query/compare/temporary.h"

#include <string.h>

#define SEPARATORS "/:"
#define DIGITS "0123456789"
#define LOWER "abcdefghijklmnopqrstuvwxyz"
#define UPPER "ABCDEFGHIJKLMNOPQRSTUVWXYZ"

enum {
    BOTH_SIDES = 1 << BEFORE | 1 << AFTER,
    RANDOM_LETTERS = 6, /* the Xs of mkstemp() */
    LONGEST_EXTENSION = 4,
};

struct seen {
    const char *text;
    unsigned sides;
};

static struct seen *seen_in(struct map *map, struct names *names, const char *bytes, size_t size)
{
    const char *text = names_text(names, bytes, size);
    return map_get(map, names->pool, &text, sizeof text, sizeof(struct seen));
}

void temporary_note(struct temporary_names *all, enum side side, const char *name)
{
    *(struct seen *)list_add_new(&all->noted, all->names->pool, sizeof(struct seen)) =
        (struct seen){name, 1U << side};
    for (size_t size; *name; name += size + !!name[size]) {
        size = strcspn(name, SEPARATORS);
        seen_in(&all->parts, all->names, name, size)->sides |= 1U << side;
    }
}

static bool suggests_temporary(const char *part)
{
    const char *temp = strcasestr(part, "temp");
    /* Not a template, a temperature or an attempt. */
    bool is_temp = temp && !(temp[4] && strchr("lLeEtT", temp[4]));
    return is_temp || strcasestr(part, "tmp") || !strcmp(part, "shm");
}

/* A word such as a pid, a port, a time, a hash or what mkstemp() made. */
static bool looks_made_up(const char *word, size_t size)
{
    const char *end = word + size;
    if (strcspn(word, DIGITS) < size)
        return true;
    return size >= RANDOM_LETTERS && strcspn(end - RANDOM_LETTERS + 1, UPPER) < RANDOM_LETTERS - 1;
}

static void add_without_made_up_words(struct text *pattern, const char *part)
{
    for (size_t size; *part; part += size) {
        size = strspn(part, DIGITS LOWER UPPER) ?: 1;
        bool follows_star = pattern->size && pattern->bytes[pattern->size - 1] == '*';
        if (looks_made_up(part, size))
            text_add(pattern, follows_star ? "" : "*");
        else if (*part != '-' || !follows_star) /* a UUID is one word */
            text_append(pattern, part, size);
    }
}

static void add_only_extension(struct text *pattern, const char *part)
{
    const char *dot = strrchr(part, '.');
    size_t size = dot ? strlen(dot + 1) : 0;
    bool is_extension = size && size <= LONGEST_EXTENSION && strspn(dot + 1, LOWER) == size;
    text_format(pattern, "*%s", is_extension ? dot : "");
}

static struct seen *pattern_of(struct temporary_names *all, const char *name)
{
    TEXT_LOCAL(pattern, 8192);
    bool is_temporary = false;
    for (size_t size; *name; name += size + !!name[size]) {
        size = strcspn(name, SEPARATORS);
        const struct seen *part = seen_in(&all->parts, all->names, name, size);
        is_temporary |= suggests_temporary(part->text);
        if (part->sides == BOTH_SIDES)
            text_add(&pattern, part->text);
        else if (is_temporary)
            add_only_extension(&pattern, part->text);
        else
            add_without_made_up_words(&pattern, part->text);
        text_append(&pattern, name + size, !!name[size]);
    }
    return seen_in(&all->patterns, all->names, pattern.bytes, pattern.size);
}

const char *temporary_key(struct temporary_names *all, const char *name)
{
    LIST_EACH (const struct seen, noted, &all->noted)
        pattern_of(all, noted->text)->sides |= noted->sides;
    all->noted.count = 0;
    const struct seen *pattern = pattern_of(all, name);
    return pattern->sides == BOTH_SIDES ? pattern->text : name;
}
