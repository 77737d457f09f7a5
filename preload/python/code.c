/* A code object that is freed leaves its address to the next, and so do its strings. From 3.12 each
 * has a serial number. Before that, the user's code is known by the contents of its strings, since
 * compile() in a loop gives the same addresses each time. A library's is known by its
 * addresses alone. */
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

enum { LONGEST_TEXT = 4096, LONGEST_LINE_TABLE = 64 << 20, HASHED_LINE_BYTES = 64 };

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

/* Whether CPROF_THROUGH names it. */
static bool is_wrapper(const char *path, const struct peek_items *function)
{
    if (!*run_settings.through)
        return false;
    TEXT_LOCAL(name, LONGEST_TEXT);
    TEXT_LOCAL(package, NAME_MAX);
    add_string(&name, function);
    struct pattern_subject subject = {.name = name.bytes, .library = text_basename(path)};
    if (pattern_list_matches(run_settings.through, &subject))
        return true;
    subject.library = package_of(path, &package);
    return subject.library && pattern_list_matches(run_settings.through, &subject);
}

static python_place name_place(const struct peek *peek, uintptr_t code, size_t offset)
{
    const struct python_layout *layout = &peek->python->layout;
    struct peek_items file = peek_string(*peek, peek_word(code + layout->code_file));
    struct peek_items lines =
        peek_bytes(*peek, peek_word(code + layout->code_lines), LONGEST_LINE_TABLE);
    struct peek_items function = peek_string(*peek, peek_word(code + layout->code_name));
    if (!file.bytes || !lines.bytes || !function.bytes)
        return 0;
    TEXT_LOCAL(path, LONGEST_TEXT);
    add_string(&path, &file);
    long first = peek_int(code + layout->code_first_line);
    long line =
        first + python_lines_after_first(layout->line_table, lines.bytes, lines.count, offset);
    profile_ref name = intern_items(&function);
    bool in_library = is_standard(peek->python, path.bytes) || is_wrapper(path.bytes, &function);
    struct profile_site key = {
        .source = intern_text(path.bytes, path.size, STORE_DETAIL),
        .line = (uint32_t)(line > 0 ? line : first),
        .address = SITE_INTERPRETED | (in_library ? SITE_IN_LIBRARY : 0) | name,
    };
    profile_ref site = key.source && name
                           ? intern_object(INTERN_SITE, &key, sizeof key, sizeof key, STORE_DETAIL)
                           : 0;
    return site | (site && in_library ? PYTHON_IN_LIBRARY : PYTHON_IN_USERS);
}

/* Goes from the end, so that a last part of a word reads the object's head and not its neighbour.
 */
INLINE uint64_t mix_bytes(uint64_t hash, uintptr_t start, size_t size)
{
    uint64_t word;
    for (hash += size; size >= sizeof word; size -= sizeof word) {
        __builtin_memcpy(&word, (const void *)(start + size - sizeof word), sizeof word);
        hash = known_mix(hash, word);
    }
    __builtin_memcpy(&word, (const void *)(start + size - sizeof word), sizeof word);
    return known_mix(hash, size ? word >> (64 - 8 * size) : 0);
}

/* For an object whose one-byte items begin `data` bytes into it. */
INLINE uint64_t mix_items(struct peek peek, uint64_t hash, uintptr_t object, size_t data,
                          size_t most)
{
    size_t size = peek_word(object + PYTHON_OBJECT_SIZE);
    size = size < most ? size : most;
    return peek_holds(peek, object, data + size) ? mix_bytes(hash, object + data, size) : hash;
}

INLINE uint64_t mix_string(struct peek peek, uint64_t hash, uintptr_t string)
{
    enum { PLAIN = PYTHON_STRING_COMPACT | PYTHON_STRING_ASCII };
    size_t data = peek.python->layout.ascii_data;
    if (!peek_holds(peek, string, data))
        return hash;
    if (LIKELY((peek_int(string + PYTHON_STRING_STATE) & PLAIN) == PLAIN))
        return mix_items(peek, hash, string, data, LONGEST_TEXT);
    struct peek_items items = peek_string(peek, string);
    for (size_t i = 0; i < items.count; i++)
        hash = known_mix(hash, character_at(&items, i));
    return hash;
}

python_place python_place_by_contents(struct peek peek, uintptr_t code, size_t offset,
                                      uint64_t hash)
{
    const struct python_layout *layout = &peek.python->layout;
    bool has_version = layout->code_version && peek_int(code + layout->code_version);
    uint64_t deep = hash;
    if (!has_version) {
        deep = mix_string(peek, deep, peek_word(code + layout->code_file));
        deep = mix_string(peek, deep, peek_word(code + layout->code_name));
        uintptr_t lines = peek_word(code + layout->code_lines);
        if (peek_holds(peek, lines, PYTHON_BYTES_DATA))
            deep = mix_items(peek, deep, lines, PYTHON_BYTES_DATA, HASHED_LINE_BYTES);
        python_place place = known_recall(peek.python, deep);
        if (LIKELY(place))
            return place;
    }
    if (mapping_is_nearly_full())
        return PYTHON_IN_USERS;
    python_place place = ON_SIDE_STACK(name_place, &peek, code, offset);
    return known_remember(peek.python, place & PYTHON_IN_LIBRARY ? hash : deep, place);
}
