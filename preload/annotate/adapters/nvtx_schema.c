#include "preload/annotate/adapters/nvtx_schema.h"

#include <stdbool.h>
#include <string.h>

#include "preload/sys/arena.h"
#include "preload/thread/readable.h"

/* The numbers and layouts are those of nvToolsExtPayload.h. */
enum { HAS_NAME = 1 << 1, HAS_ENTRIES = 1 << 4, HAS_COUNT = 1 << 5 };
enum { HAS_PACKING = 1 << 7, HAS_ID = 1 << 8 };
enum { ENTRY_POINTER = 1 << 1, ENTRY_ELSEWHERE = 3 << 2, ENTRY_ARRAY = 7 << 4 };
enum { ARRAY_FIXED = 1 << 4, ARRAY_TERMINATED = 2 << 4 };
enum { ENTRY_MEANING = 3 << 10, MEANS_MESSAGE = 1 << 10 };
enum { TYPE_STRING = 75, TYPE_UTF8, TYPE_UTF16, TYPE_UTF32, TYPE_REGISTERED = 80 };
#define FIRST_DYNAMIC_ID ((uint64_t)1 << 32)

struct entry {
    uint64_t flags, type;
    const char *name, *description;
    uint64_t length, offset; /* an offset of 0 after the first entry: where C would put it */
    const void *semantics, *reserved;
};

struct nvtx_schema_attributes {
    uint64_t fields;
    const char *name;
    uint64_t type, flags;
    const struct entry *entries;
    size_t entry_count, static_size, packing;
    uint64_t id;
};

struct schema {
    struct schema *next;
    const void *domain;
    uint64_t id;
    const char *name;     /* or NULL */
    struct entry message; /* with its offset worked out; its type is 0 if there is none */
};

enum { SCHEMA_LISTS = 64 };
static struct schema **lists;
static uint64_t dynamic_count;

/* The size of one element, which is also its alignment; 0 for a nested or unknown type. */
static size_t element_bytes(uint64_t type)
{
    static const uint8_t sizes[] = {
        [1] = 1,  1,  2,  2,  4, 4, 8, 8, 8, 8, /* char to unsigned long long */
        [11] = 1, 1,  2,  2,  4, 4, 8, 8,       /* int8_t to uint64_t */
        [19] = 4, 8,  16, 8,  8, 4, 1, 2, 4,    /* floats, size, address, characters */
        [32] = 1, 16, 16,                       /* byte, 128-bit integers */
        [42] = 2, 4,  8,  16,                   /* floats by width */
        [50] = 2, 0,  4,                        /* bf16, tf32 */
        [68] = 4, 4,  8,  4,  8, 4, 8,          /* category, colour, scope, pids, tids */
        [75] = 1, 1,  2,  4,  0, 8,             /* strings */
    };
    return type < sizeof sizes ? sizes[type] : 0;
}

static bool is_string(const struct entry *entry)
{
    return entry->type >= TYPE_STRING && entry->type <= TYPE_UTF32;
}

static bool is_pointer(const struct entry *entry)
{
    return entry->flags & ENTRY_POINTER ||
           (is_string(entry) && !entry->length && !(entry->flags & ENTRY_ARRAY));
}

/* 0 if the schema alone does not tell. */
static size_t entry_bytes(const struct entry *entry)
{
    uint64_t array = entry->flags & ENTRY_ARRAY;
    if (is_pointer(entry))
        return sizeof(void *);
    if (entry->flags & ENTRY_ELSEWHERE || (array && array != ARRAY_FIXED))
        return 0;
    return element_bytes(entry->type) * (array || is_string(entry) ? entry->length : 1);
}

static bool is_message(const struct entry *entry)
{
    uint64_t array = entry->flags & ENTRY_ARRAY;
    return (entry->flags & (ENTRY_MEANING | ENTRY_ELSEWHERE)) == MEANS_MESSAGE &&
           array <= ARRAY_TERMINATED && entry->type != TYPE_UTF16 &&
           (is_string(entry) || entry->type == TYPE_REGISTERED);
}

static struct entry find_message(const struct nvtx_schema_attributes *attributes)
{
    size_t count = attributes->fields & HAS_COUNT ? attributes->entry_count : SIZE_MAX;
    size_t packing = attributes->fields & HAS_PACKING ? attributes->packing : 0, end = 0;
    bool end_is_known = true;
    for (size_t i = 0; i < count && readable_bytes(&attributes->entries[i], sizeof(struct entry)) &&
                       attributes->entries[i].type;
         i++) {
        struct entry entry = attributes->entries[i];
        size_t alignment = is_pointer(&entry) ? sizeof(void *) : element_bytes(entry.type);
        if (packing && packing < alignment)
            alignment = packing;
        bool placed = entry.offset || (end_is_known && alignment);
        if (placed && !entry.offset)
            entry.offset = (end + alignment - 1) / alignment * alignment;
        if (placed && is_message(&entry))
            return entry;
        end = entry.offset + entry_bytes(&entry);
        end_is_known = placed && end > entry.offset;
    }
    return (struct entry){0};
}

uint64_t nvtx_schema_register(const void *domain, const struct nvtx_schema_attributes *attributes)
{
    enum { LONGEST_NAME = 4096 };
    struct schema *schema = attributes ? arena_claim(sizeof *schema) : NULL;
    if (!schema || !arena_once(&lists, SCHEMA_LISTS * sizeof schema))
        return 0;
    schema->domain = domain;
    schema->id = attributes->fields & HAS_ID && attributes->id
                     ? attributes->id
                     : FIRST_DYNAMIC_ID + __atomic_fetch_add(&dynamic_count, 1, __ATOMIC_RELAXED);
    long size = attributes->fields & HAS_NAME ? readable_string(attributes->name, LONGEST_NAME) : 0;
    if (size > 0)
        schema->name = arena_copy(attributes->name, (size_t)size);
    if (attributes->fields & HAS_ENTRIES)
        schema->message = find_message(attributes);
    /* Pairs with the acquire in find_schema(): a listed schema is whole. A failed exchange leaves
     * the newer head in `next` for the next try. */
    while (!__atomic_compare_exchange_n(&lists[schema->id % SCHEMA_LISTS], &schema->next, schema,
                                        true, __ATOMIC_RELEASE, __ATOMIC_RELAXED)) {
    }
    return schema->id;
}

static const struct schema *find_schema(const void *domain, uint64_t id)
{
    struct schema **all = arena_peek(&lists);
    /* Pairs with the release in nvtx_schema_register(). */
    const struct schema *schema =
        all ? __atomic_load_n(&all[id % SCHEMA_LISTS], __ATOMIC_ACQUIRE) : NULL;
    while (schema && (schema->id != id || schema->domain != domain))
        schema = schema->next;
    return schema;
}

static struct nvtx_message read_message(const struct entry *entry,
                                        const struct nvtx_payload *payload)
{
    struct nvtx_message message = {0};
    bool embedded = is_string(entry) && !is_pointer(entry);
    size_t least = embedded ? element_bytes(entry->type) : sizeof message.text;
    if (!entry->type || entry->offset > payload->size || payload->size - entry->offset < least ||
        !readable_bytes(payload->bytes + entry->offset, least))
        return message;
    message.text = payload->bytes + entry->offset;
    if (embedded) {
        size_t room = (payload->size - entry->offset) / least;
        message.most_characters = entry->length && entry->length < room ? entry->length : room;
    } else {
        memcpy(&message.text, message.text, sizeof message.text);
    }
    if (message.text)
        message.type = entry->type == TYPE_REGISTERED ? NVTX_REGISTERED
                       : entry->type == TYPE_UTF32    ? NVTX_WIDE
                                                      : NVTX_ASCII;
    return message;
}

struct nvtx_message nvtx_schema_message(const void *domain, const struct nvtx_payload *payloads,
                                        size_t count)
{
    const char *name = NULL;
    for (size_t i = 0; i < count && readable_bytes(&payloads[i], sizeof *payloads); i++) {
        const struct schema *schema = find_schema(domain, payloads[i].schema_id);
        if (!schema)
            continue;
        struct nvtx_message message = read_message(&schema->message, &payloads[i]);
        if (message.type)
            return message;
        name = name ?: schema->name;
    }
    return (struct nvtx_message){name ? NVTX_ASCII : NVTX_UNNAMED, name, 0};
}
