#include "preload/python/code.h"

#include <limits.h>
#include <string.h>

#include "common/base/text.h"
#include "common/format/interpreted.h"
#include "common/settings/pattern.h"
#include "preload/profile/intern.h"
#include "preload/profile/mapping.h"
#include "preload/profile/run_settings.h"
#include "preload/python/lines.h"
#include "preload/sys/side_stack.h"

enum { LONGEST_TEXT = 4096, LONGEST_LINE_TABLE = 64 << 20 };

static uint32_t character_at(const struct peek_items *string, size_t index)
{
    uint32_t character = 0;
    memcpy(&character, string->bytes + index * string->width, string->width);
    return character;
}

static void add_character(struct text *text, uint32_t character)
{
    /* Python keeps a byte of a path that is not UTF-8 as one of these. */
    if (character >= 0xdc80 && character <= 0xdcff) {
        text_append(text, &(char){(char)character}, 1);
        return;
    }
    static const uint8_t first_bytes[] = {0, 0xc0, 0xe0, 0xf0};
    size_t more = (character >= 0x80) + (character >= 0x800) + (character >= 0x10000);
    char bytes[4];
    for (size_t i = more; i; i--, character >>= 6)
        bytes[i] = (char)(0x80 | (character & 0x3f));
    bytes[0] = (char)(first_bytes[more] | character);
    text_append(text, bytes, more + 1);
}

static void add_string(struct text *text, const struct peek_items *string)
{
    if (string->is_ascii)
        text_append(text, (const char *)string->bytes, string->count);
    for (size_t i = 0; !string->is_ascii && i < string->count; i++)
        add_character(text, character_at(string, i));
}

static profile_ref intern_items(const struct peek_items *string)
{
    TEXT_LOCAL(text, LONGEST_TEXT);
    add_string(&text, string);
    return intern_text(text.bytes, text.size, STORE_DETAIL);
}

profile_ref python_text(struct peek peek, uintptr_t string)
{
    struct peek_items items = peek_string(peek, string);
    if (items.is_ascii)
        return intern_text((const char *)items.bytes, items.count, STORE_DETAIL);
    return items.bytes ? ON_SIDE_STACK(intern_items, &items) : 0;
}

static bool is_standard(const struct python_interpreter *python, const char *path)
{
    if (!strncmp(path, "<frozen ", 8))
        return true;
    const char *inside = strstr(path, python->library_folder);
    if (!inside || strstr(inside, "/site-packages/") || strstr(inside, "/dist-packages/"))
        return false;
    return (inside - path >= 3 && !strncmp(inside - 3, "lib", 3)) ||
           (inside - path >= 5 && !strncmp(inside - 5, "lib64", 5));
}

/* The folder or file under site-packages that holds it, or NULL. */
static const char *package_of(const char *path, struct text *name)
{
    const char *start = strstr(path, "/site-packages/") ?: strstr(path, "/dist-packages/");
    if (!start)
        return NULL;
    start = strchr(start + 1, '/') + 1;
    const char *end = strchr(start, '/');
    text_append(name, start, end ? (size_t)(end - start) : strlen(start));
    return name->bytes;
}

/* Whether CPROF_THROUGH names the function. */
static bool is_wrapper(const char *path, const struct peek_items *function)
{
    TEXT_LOCAL(name, LONGEST_TEXT);
    TEXT_LOCAL(package, NAME_MAX);
    add_string(&name, function);
    struct pattern_subject subject = {.name = name.bytes, .library = text_basename(path)};
    if (pattern_list_matches(run_settings.through, &subject))
        return true;
    subject.library = package_of(path, &package);
    return subject.library && pattern_list_matches(run_settings.through, &subject);
}

static python_place owner_by_copies(const struct peek *peek, uintptr_t code,
                                    const struct peek_items *file)
{
    struct peek_items function =
        peek_string(*peek, peek_word(code + peek->python->layout.code_name));
    TEXT_LOCAL(path, LONGEST_TEXT);
    add_string(&path, file);
    return is_standard(peek->python, path.bytes) ||
                   (*run_settings.through && is_wrapper(path.bytes, &function))
               ? PYTHON_IN_LIBRARY
               : PYTHON_IN_USERS;
}

/* Most paths can be read where they are, which spares the side stack's system calls. */
static python_place find_owner(struct peek peek, uintptr_t code)
{
    struct peek_items file = peek_string(peek, peek_word(code + peek.python->layout.code_file));
    if (!file.bytes)
        return 0;
    if (file.is_ascii && !file.bytes[file.count]) {
        if (is_standard(peek.python, (const char *)file.bytes))
            return PYTHON_IN_LIBRARY;
        if (!*run_settings.through)
            return PYTHON_IN_USERS;
    }
    return ON_SIDE_STACK(owner_by_copies, &peek, code, &file);
}

/* Python itself hides a frame that is still being set up. */
static bool is_traceable(const struct python_layout *layout, uintptr_t code, size_t offset)
{
    return !layout->code_instructions ||
           (offset / 2 < peek_word(code + PYTHON_OBJECT_SIZE) &&
            offset / 2 >= (size_t)peek_int(code + layout->code_first_traceable));
}

/* Negative if the instruction is none that has a line to show. */
static long line_at(struct peek peek, uintptr_t code, uint64_t life, size_t offset)
{
    const struct python_layout *layout = &peek.python->layout;
    uint32_t first = (uint32_t)peek_int(code + layout->code_first_line);
    if (offset == PYTHON_WHOLE_FUNCTION)
        return first;
    if (!is_traceable(layout, code, offset))
        return -1;
    struct peek_items lines =
        peek_bytes(peek, peek_word(code + layout->code_lines), LONGEST_LINE_TABLE);
    if (!lines.bytes)
        return -1;
    struct python_lines table = {layout->line_table, lines.bytes, .end = lines.bytes + lines.count};
    long line = first + python_lines_after_first(table, python_question(code, life, 0), offset);
    return line > 0 ? line : first;
}

static python_place name_place(struct peek peek, uintptr_t code, uint64_t life, size_t offset)
{
    const struct python_layout *layout = &peek.python->layout;
    python_place owner = python_owner(peek, code);
    uintptr_t function = peek_word(code + layout->code_name);
    long line = owner && peek_string(peek, function).bytes ? line_at(peek, code, life, offset) : -1;
    if (line < 0)
        return 0;
    if (mapping_is_nearly_full())
        return PYTHON_IN_USERS;
    profile_ref name = python_text(peek, function);
    struct profile_site key = {
        .source = python_text(peek, peek_word(code + layout->code_file)),
        .line = (uint32_t)line,
        .address = SITE_INTERPRETED | (owner & PYTHON_IN_LIBRARY ? SITE_IN_LIBRARY : 0) | name,
    };
    profile_ref site = key.source && name
                           ? intern_object(INTERN_SITE, &key, sizeof key, sizeof key, STORE_DETAIL)
                           : 0;
    return site ? site | owner : PYTHON_IN_USERS;
}

python_place python_place_learn(struct peek peek, uintptr_t code, uint64_t offset)
{
    uint64_t life = python_life(code);
    if (!python_is_live(peek, code))
        return 0;
    python_place place = offset == PYTHON_OWNER_ALONE ? find_owner(peek, code)
                                                      : name_place(peek, code, life, offset);
    return place ? known_remember(peek.python, python_question(code, life, offset), place) : 0;
}
