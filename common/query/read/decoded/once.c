#include "common/query/read/decoded/once.h"

#include <string.h>

#include "common/base/text.h"

struct decoded *decode_slot(struct scan *scan, profile_ref ref, enum meaning meaning)
{
    if (!ref)
        return NULL;
    struct decoded **recent = &scan->recent[ref * 0x9e3779b9U >> (32 - SCAN_RECENT_BITS)];
    if (*recent && (*recent)->ref == ref && (*recent)->meaning == meaning)
        return *recent;
    struct decoded key = {.ref = ref, .meaning = meaning};
    return *recent = map_get(&scan->decoded, scan->scratch, &key, offsetof(struct decoded, value),
                             sizeof key);
}

void *decode_once(struct scan *scan, profile_ref ref, enum meaning meaning, decoder *decode)
{
    struct decoded *slot = decode_slot(scan, ref, meaning);
    if (!slot)
        return NULL;
    if (!slot->done) {
        slot->done = true;
        slot->value = decode(scan, ref);
    }
    return slot->value;
}

/* A NUL is shown as @, as is the custom for the abstract sockets that hold one. */
static void *make_text(struct scan *scan, profile_ref ref)
{
    size_t size;
    const char *bytes = reader_text(scan->reader, ref, &size);
    if (bytes && memchr(bytes, '\0', size)) {
        char *shown = pool_take(scan->scratch, size);
        for (size_t i = 0; shown && i < size; i++)
            shown[i] = bytes[i] ? bytes[i] : '@';
        bytes = shown;
    }
    return bytes ? (void *)names_text(scan->names, bytes, size) : NULL;
}

const char *decode_text(struct scan *scan, profile_ref ref)
{
    return decode_once(scan, ref, AS_TEXT, make_text);
}

static void *make_module(struct scan *scan, profile_ref ref)
{
    bool has_name = scan->reader->header->version > 1;
    const struct profile_module *entry = reader_at(
        scan->reader, ref, has_name ? sizeof *entry : offsetof(struct profile_module, name));
    struct module key = {.path = entry ? decode_text(scan, entry->path) : NULL};
    if (!key.path)
        return NULL;
    uint32_t size = entry->build_id_size;
    key.build_id_size = size < sizeof key.build_id ? size : sizeof key.build_id;
    memcpy(key.build_id, entry->build_id, key.build_id_size);
    key.file_bytes = entry->file_bytes;
    key.mtime_ns = entry->mtime_ns;
    key.name = has_name ? decode_text(scan, entry->name) : NULL;
    if (!key.name)
        key.name = names_string(scan->names, text_basename(key.path));
    return map_get(&scan->names->modules, scan->names->pool, &key, offsetof(struct module, symbols),
                   sizeof key);
}

struct module *decode_module(struct scan *scan, profile_ref ref)
{
    return decode_once(scan, ref, AS_MODULE, make_module);
}
