/* A code object that is freed leaves its address to the next, and so do its strings. From 3.12 each
 * has a serial number. Before that, the user's code is known by the contents of its strings, since
 * compile() in a loop gives the same addresses each time; and so is the body of any module. A
 * library's function is known by its addresses alone. */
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

/* Stands for an offset where no instruction is meant. */
#define WHOLE_FUNCTION UINT32_MAX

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

/* PYTHON_IN_LIBRARY if CPROF_THROUGH names the function, else PYTHON_IN_USERS. */
static python_place match_wrappers(const struct peek *peek, uintptr_t code)
{
    const struct python_layout *layout = &peek->python->layout;
    struct peek_items file = peek_string(*peek, peek_word(code + layout->code_file));
    struct peek_items function = peek_string(*peek, peek_word(code + layout->code_name));
    TEXT_LOCAL(path, LONGEST_TEXT);
    TEXT_LOCAL(name, LONGEST_TEXT);
    TEXT_LOCAL(package, NAME_MAX);
    add_string(&path, &file);
    add_string(&name, &function);
    struct pattern_subject subject = {.name = name.bytes, .library = text_basename(path.bytes)};
    if (pattern_list_matches(run_settings.through, &subject))
        return PYTHON_IN_LIBRARY;
    subject.library = package_of(path.bytes, &package);
    return subject.library && pattern_list_matches(run_settings.through, &subject)
               ? PYTHON_IN_LIBRARY
               : PYTHON_IN_USERS;
}

static python_place name_file(const struct python_interpreter *python,
                              const struct peek_items *file)
{
    TEXT_LOCAL(path, LONGEST_TEXT);
    add_string(&path, file);
    return intern_text(path.bytes, path.size, STORE_DETAIL) |
           (is_standard(python, path.bytes) ? PYTHON_IN_LIBRARY : PYTHON_IN_USERS);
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

/* For a string whose one-byte characters begin `data` bytes into it. */
INLINE uint64_t mix_plain(struct peek peek, uint64_t hash, uintptr_t string, size_t data)
{
    size_t size = peek_word(string + PYTHON_OBJECT_SIZE);
    size = size < LONGEST_TEXT ? size : LONGEST_TEXT;
    return peek_holds(peek, string, data + size) ? mix_bytes(hash, string + data, size) : hash;
}

INLINE uint64_t mix_string(struct peek peek, uint64_t hash, uintptr_t string)
{
    enum { PLAIN = PYTHON_STRING_COMPACT | PYTHON_STRING_ASCII };
    size_t data = peek.python->layout.ascii_data;
    if (!peek_holds(peek, string, data))
        return hash;
    if (LIKELY((peek_int(string + PYTHON_STRING_STATE) & PLAIN) == PLAIN))
        return mix_plain(peek, hash, string, data);
    struct peek_items items = peek_string(peek, string);
    for (size_t i = 0; i < items.count; i++)
        hash = known_mix(hash, character_at(&items, i));
    return hash;
}

python_place python_file(struct peek peek, uintptr_t string)
{
    uint64_t hash = mix_string(peek, peek.python->string_type, string);
    python_place place = known_recall(peek.python, hash);
    if (LIKELY(place))
        return place;
    struct peek_items file = peek_string(peek, string);
    if (!file.bytes)
        return 0;
    if (mapping_is_nearly_full())
        return PYTHON_IN_USERS;
    return known_remember(peek.python, hash, ON_SIDE_STACK(name_file, peek.python, &file));
}

INLINE python_place name_place(struct peek peek, uintptr_t code, uint64_t identity, size_t offset)
{
    const struct python_layout *layout = &peek.python->layout;
    python_place file = python_file(peek, peek_word(code + layout->code_file));
    uintptr_t function = peek_word(code + layout->code_name);
    if (!file || !peek_string(peek, function).bytes)
        return 0;
    long first = peek_int(code + layout->code_first_line), line = first;
    if (offset != WHOLE_FUNCTION) {
        struct peek_items lines =
            peek_bytes(peek, peek_word(code + layout->code_lines), LONGEST_LINE_TABLE);
        if (!lines.bytes)
            return 0;
        struct python_lines table = {layout->line_table, lines.bytes,
                                     .end = lines.bytes + lines.count};
        line += python_lines_after_first(table, identity, offset);
    }
    profile_ref name = python_text(peek, function);
    bool in_library =
        file & PYTHON_IN_LIBRARY ||
        (*run_settings.through && ON_SIDE_STACK(match_wrappers, &peek, code) & PYTHON_IN_LIBRARY);
    struct profile_site key = {
        .source = (profile_ref)file,
        .line = (uint32_t)(line > 0 ? line : first),
        .address = SITE_INTERPRETED | (in_library ? SITE_IN_LIBRARY : 0) | name,
    };
    profile_ref site = key.source && name
                           ? intern_object(INTERN_SITE, &key, sizeof key, sizeof key, STORE_DETAIL)
                           : 0;
    return site | (site && in_library ? PYTHON_IN_LIBRARY : PYTHON_IN_USERS);
}

static NOINLINE uint64_t mix_contents(struct peek peek, uint64_t hash, uintptr_t code)
{
    const struct python_layout *layout = &peek.python->layout;
    hash = mix_string(peek, hash, peek_word(code + layout->code_file));
    hash = mix_string(peek, hash, peek_word(code + layout->code_name));
    enum { SIZE_AND_HASH = PYTHON_BYTES_DATA - PYTHON_OBJECT_SIZE };
    struct peek_items lines = python_code_telling_lines(peek, code);
    return lines.bytes ? mix_bytes(hash, (uintptr_t)lines.bytes - SIZE_AND_HASH,
                                   SIZE_AND_HASH + lines.count)
                       : hash;
}

static python_place place_at(struct peek peek, uintptr_t code, uint64_t offset)
{
    const struct python_layout *layout = &peek.python->layout;
    uint64_t serial = python_code_serial(peek, code);
    uint64_t identity = known_mix(code, peek_word(code + layout->code_lines));
    identity = known_mix(identity, peek_word(code + layout->code_file) ^ serial << 32);
    identity = known_mix(identity, peek_word(code + layout->code_name));
    uint64_t position = offset << 32 | (uint32_t)peek_int(code + layout->code_first_line);
    uint64_t hash = known_mix(identity, position);
    python_place place = known_recall(peek.python, hash);
    if (place)
        return place;
    if (!serial)
        identity = mix_contents(peek, identity, code);
    uint64_t deep = known_mix(identity, position);
    if ((place = known_recall(peek.python, deep)))
        return place;
    if (mapping_is_nearly_full())
        return PYTHON_IN_USERS;
    place = name_place(peek, code, identity, offset);
    bool lasts = place & PYTHON_IN_LIBRARY && !python_code_is_module(peek, code);
    return known_remember(peek.python, lasts ? hash : deep, place);
}

python_place python_place_of(struct peek peek, uintptr_t code, uintptr_t instruction)
{
    const struct python_layout *layout = &peek.python->layout;
    if (!layout->code_instructions) {
        uint32_t index = (int32_t)instruction < 0 ? 0 : (uint32_t)instruction;
        return place_at(peek, code, (uint64_t)index * layout->instruction_bytes);
    }
    /* Python itself hides a frame that is still being set up. */
    size_t offset = instruction - code - layout->code_instructions;
    if (offset / 2 >= peek_word(code + PYTHON_OBJECT_SIZE) ||
        offset / 2 < (size_t)peek_int(code + layout->code_first_traceable))
        return 0;
    return place_at(peek, code, offset);
}

python_place python_function(struct peek peek, uintptr_t code)
{
    return place_at(peek, code, WHOLE_FUNCTION);
}
