/* Checked access to a profile that may be live, cut short or hostile. Whatever the bytes are, the
 * work that a reader allows is proportional to their number. */
#ifndef CPROF_COMMON_STORE_READER_H
#define CPROF_COMMON_STORE_READER_H

#include "common/base/pool.h"
#include "common/format/format.h"

enum reader_verdict { READER_READY, READER_EMPTY, READER_FOREIGN, READER_NEWER, READER_NO_HEADER };

struct reader {
    /* Set by the caller. */
    const void *bytes; /* aligned to 8 */
    size_t mapped_bytes;
    struct pool *pool;  /* for what is needed only while this profile is read */
    bool live;          /* some writer still has it mapped */
    uint64_t now_ns;    /* since the profile's start */
    int32_t ending_pid; /* a process to take as exited, whatever its entry says */
    /* Optional: told of long stretches that will not be read again soon. */
    void (*release)(const void *start, size_t size);
    struct reader *next_annex; /* open, and read along with it: see common/format/annex.h */
    uint64_t late_ns;        /* its writers' second 0 began this long after the start in `header` */
    bool lacks_annex_counts; /* one is in use out of reach, and only its copy is read */

    const struct profile_header *header; /* a padded copy if the writer's was shorter */
    struct profile_sizes sizes;
    uint64_t size;          /* of the part in use, when it was opened */
    uint64_t missing_bytes; /* cut off its end */
    uint64_t faults;        /* references that led nowhere sound */
    bool expects_writer;    /* a program has just been launched, and may yet join */
    uint64_t allowance, steps;
    uint8_t *visited;
};

enum reader_verdict reader_open(struct reader *reader);

/* The object at `ref`, or NULL if that is 0 or, which is a fault, out of bounds. */
const void *reader_at(struct reader *reader, profile_ref ref, uint64_t size);
#define READER_AT(reader, type, ref) ((const type *)reader_at(reader, ref, sizeof(type)))

/* Likewise, and charges the size to an allowance that distinct objects cannot exceed. For whatever
 * has a length of its own. */
const void *reader_span(struct reader *reader, profile_ref ref, uint64_t size);

/* Likewise for a member of a list: a second visit is a fault, so no list can loop. */
const void *reader_visit(struct reader *reader, profile_ref ref, uint64_t size);
#define READER_VISIT(reader, type, ref) ((const type *)reader_visit(reader, ref, sizeof(type)))

/* Likewise for one of the structs that grow. Where the writer's was shorter than ours, it returns a
 * copy padded with zeros. READER_ENTRY(reader, process, ref) gives a struct profile_process. */
const void *reader_entry(struct reader *reader, profile_ref ref, size_t stored_size, size_t size);
#define READER_ENTRY(reader, kind, ref)                                                            \
    ((const struct profile_##kind *)reader_entry(reader, ref, (reader)->sizes.kind,                \
                                                 sizeof(struct profile_##kind)))

/* To be called for each object of a long walk, as reader_visit() does. Now and then it gives back
 * the pages read so far, so that a large profile is never in memory whole. */
static inline void reader_step(struct reader *reader)
{
    enum { STEPS_PER_RELEASE = 1 << 15 };
    if (++reader->steps % STEPS_PER_RELEASE == 0 && reader->release)
        reader->release(reader->bytes, reader->size);
}

bool reader_has_visited(const struct reader *reader, profile_ref ref);

/* The bytes of a text, which may hold NULs and is followed by one; NULL as for reader_span(). */
const char *reader_text(struct reader *reader, profile_ref ref, size_t *size);

/* Pairs with the release in store_push(): a listed element is whole. */
static inline profile_ref reader_follow(const profile_ref *link)
{
    return __atomic_load_n(link, __ATOMIC_ACQUIRE);
}

/* Saturates far below overflow, so that a few may be added. */
static inline uint64_t reader_ns(const struct reader *reader, uint64_t ticks)
{
    unsigned __int128 ns = (unsigned __int128)ticks * reader->header->ns_per_tick_q32 >> 32;
    return ns >> 60 ? (uint64_t)1 << 60 : (uint64_t)ns;
}

/* A reading of the clock, as nanoseconds since the profile's start. */
static inline uint64_t reader_moment(const struct reader *reader, uint64_t ticks)
{
    uint64_t start = reader->header->start_ticks;
    return ticks > start ? reader_ns(reader, ticks - start) : 0;
}

#endif
