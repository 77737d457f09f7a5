#include "common/store/reader.h"

#include <string.h>

/* Objects are charged a few times each, and a live profile grows while it is read. */
enum { ALLOWANCE_FACTOR = 4, LIVE_ALLOWANCE_BYTES = 64 << 20 };

static uint64_t bytes_in_use(const struct profile_header *header)
{
    uint64_t used = __atomic_load_n(&header->used_bytes, __ATOMIC_RELAXED);
    return used < header->capacity_bytes ? used : header->capacity_bytes;
}

/* NULL if `object` is, or when memory is out. */
static const void *padded(struct reader *reader, const void *object, size_t stored_size,
                          size_t size)
{
    if (!object || stored_size >= size)
        return object;
    void *copy = pool_take(reader->pool, size);
    return copy ? memcpy(copy, object, stored_size) : NULL;
}

static bool are_sound(struct profile_sizes sizes)
{
    struct profile_sizes least = PROFILE_SIZES_OF_FORMAT_1;
    return sizes.header >= offsetof(struct profile_header, sections) &&
           sizes.process >= least.process && sizes.thread >= least.thread &&
           sizes.launch >= least.launch;
}

static enum reader_verdict read_header(struct reader *reader)
{
    const struct profile_header *header = reader->header = reader->bytes;
    size_t size = reader->mapped_bytes;
    if (!size)
        return READER_EMPTY;
    if (memcmp(header, PROFILE_MAGIC, size < sizeof header->magic ? size : sizeof header->magic) !=
        0)
        return READER_FOREIGN;
    if (size >= offsetof(struct profile_header, clock) && header->version - 1 >= PROFILE_VERSION)
        return header->version ? READER_NEWER : READER_FOREIGN;
    if (size < offsetof(struct profile_header, sections))
        return READER_NO_HEADER;
    reader->sizes = header->version == 1 ? PROFILE_SIZES_OF_FORMAT_1 : header->sizes;
    if (!are_sound(reader->sizes))
        return READER_FOREIGN;
    if (size < reader->sizes.header)
        return READER_NO_HEADER;
    reader->header = padded(reader, header, reader->sizes.header, sizeof *header);
    return reader->header ? READER_READY : READER_NO_HEADER;
}

enum reader_verdict reader_open(struct reader *reader)
{
    enum reader_verdict verdict = read_header(reader);
    if (verdict != READER_READY)
        return verdict;
    uint64_t used = bytes_in_use(reader->bytes);
    uint64_t addressable = (uint64_t)UINT32_MAX * PROFILE_REF_UNIT;
    reader->missing_bytes = used > reader->mapped_bytes ? used - reader->mapped_bytes : 0;
    reader->size = used - reader->missing_bytes;
    reader->size = reader->size < addressable ? reader->size : addressable;
    reader->allowance = reader->size * ALLOWANCE_FACTOR + (reader->live ? LIVE_ALLOWANCE_BYTES : 0);
    reader->visited = pool_take(reader->pool, reader->size / PROFILE_REF_UNIT / 8 + 1);
    return READER_READY;
}

static const void *fault(struct reader *reader)
{
    reader->faults++;
    return NULL;
}

const void *reader_at(struct reader *reader, profile_ref ref, uint64_t size)
{
    if (!ref)
        return NULL;
    uint64_t start = (uint64_t)ref * PROFILE_REF_UNIT, end = start + size;
    if (start < reader->sizes.header)
        return fault(reader);
    if (end > reader->size && (end > reader->mapped_bytes || end > bytes_in_use(reader->bytes)))
        return fault(reader);
    return (const char *)reader->bytes + start;
}

const void *reader_span(struct reader *reader, profile_ref ref, uint64_t size)
{
    const void *object = reader_at(reader, ref, size);
    if (!object)
        return NULL;
    if (size > reader->allowance)
        return fault(reader);
    reader->allowance -= size;
    return object;
}

/* Objects added since the profile was opened have no bit. The allowance bounds those. */
static bool has_bit(const struct reader *reader, profile_ref ref)
{
    return reader->visited && ref < reader->size / PROFILE_REF_UNIT;
}

bool reader_has_visited(const struct reader *reader, profile_ref ref)
{
    return has_bit(reader, ref) && (reader->visited[ref / 8] >> ref % 8 & 1);
}

const void *reader_visit(struct reader *reader, profile_ref ref, uint64_t size)
{
    if (reader_has_visited(reader, ref))
        return fault(reader);
    const void *object = reader_span(reader, ref, size);
    if (object)
        reader_step(reader);
    if (object && has_bit(reader, ref))
        reader->visited[ref / 8] |= 1U << ref % 8;
    return object;
}

const void *reader_entry(struct reader *reader, profile_ref ref, size_t stored_size, size_t size)
{
    return padded(reader, reader_visit(reader, ref, stored_size), stored_size, size);
}

const char *reader_text(struct reader *reader, profile_ref ref, size_t *size)
{
    const struct profile_text *text = READER_AT(reader, struct profile_text, ref);
    if (!text)
        return NULL;
    *size = text->size;
    if (!reader_at(reader, ref, sizeof *text + *size + 1))
        return NULL;
    /* Only titles and sockets' names hold NULs. A wrong size could else take in a whole reserve. */
    enum { LONGEST_WITH_NULS = 4096 };
    if (text->bytes[*size] || (*size > LONGEST_WITH_NULS && memchr(text->bytes, '\0', *size)))
        return fault(reader);
    return reader_span(reader, ref, sizeof *text + *size) ? text->bytes : NULL;
}
