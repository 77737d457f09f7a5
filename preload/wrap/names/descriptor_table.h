/* What is known of each descriptor, by its number. Lock-free and async-signal-safe. */
#ifndef CPROF_PRELOAD_WRAP_NAMES_DESCRIPTOR_TABLE_H
#define CPROF_PRELOAD_WRAP_NAMES_DESCRIPTOR_TABLE_H

#include "preload/sys/arena.h"
#include "preload/thread/lane.h"
#include "preload/wrap/names/name.h"
#include "preload/wrap/names/renames.h"

enum { FIRST_DESCRIPTORS = 32, DESCRIPTORS_IN_CHUNK = 1024, DESCRIPTOR_CHUNKS = 4096 };

enum {
    LIFE_OPEN = 1,  /* unless it has been closed unseen */
    LIFE_FOUND = 2, /* the kernel said so, and no call that made it */
    LIFE_FLAGS = LIFE_OPEN | LIFE_FOUND,
};

struct descriptor {
    file_name name;
    uint64_t identity;
    uint32_t renames; /* renames_count, when the name was last known to hold */
    uint32_t changes; /* absolute_changes, when the name was given */
    uint32_t life;    /* rises each time that it is made or closed, above the LIFE_FLAGS */
    uint16_t forks;   /* descriptor_forks, when that life began */
    bool is_watched;  /* we have paid for a check on it, so one more at its end is affordable */
    bool was_trusted; /* some call got its name unchecked */
};

extern HIDDEN struct descriptor descriptor_first_entries[FIRST_DESCRIPTORS], **descriptor_chunks;

/* No descriptor from here up has ever had a name. */
extern HIDDEN unsigned descriptor_end;

/* How many forks have begun beside other threads. It wraps around. */
extern HIDDEN uint16_t descriptor_forks;

/* How many calls of dup2 or freopen are under way beside other threads; and in the high half, how
 * many have begun. */
extern HIDDEN uint64_t descriptor_replacements;

/* Whether any of them was a freopen. If so, a descriptor that has a name but is not known to be
 * open may be one that libc had for a moment. */
extern HIDDEN bool descriptor_was_reopened;

/* NULL if there is none. A vfork child has none: its descriptors are its own, but not its memory.
 */
INLINE struct descriptor *descriptor_entry(int descriptor, bool make)
{
    unsigned index = (unsigned)descriptor;
    if (UNLIKELY(lane_locals.own && lane_locals.own->borrowed))
        return NULL;
    if (LIKELY(index < FIRST_DESCRIPTORS))
        return &descriptor_first_entries[index];
    if (index >= DESCRIPTOR_CHUNKS * DESCRIPTORS_IN_CHUNK)
        return NULL;
    struct descriptor **all = arena_peek(&descriptor_chunks);
    if (UNLIKELY(!all) && make)
        all = arena_once(&descriptor_chunks, DESCRIPTOR_CHUNKS * sizeof(struct descriptor *));
    if (!all)
        return NULL;
    struct descriptor **slot = &all[index / DESCRIPTORS_IN_CHUNK];
    struct descriptor *chunk = arena_peek(slot);
    if (UNLIKELY(!chunk) && make)
        chunk = arena_once(slot, DESCRIPTORS_IN_CHUNK * sizeof *chunk);
    return chunk ? &chunk[index % DESCRIPTORS_IN_CHUNK] : NULL;
}

file_name descriptor_catch_up(int descriptor, struct descriptor *entry);

/* The entry's name, unless a rename has moved its file. */
INLINE file_name descriptor_current_name(int descriptor, struct descriptor *entry)
{
    if (UNLIKELY(entry->renames != renames_count))
        return descriptor_catch_up(descriptor, entry);
    return __atomic_load_n(&entry->name, __ATOMIC_RELAXED);
}

/* A copy of an entry's name, identity, changes and life; zeros if there is none. */
struct descriptor descriptor_load(int descriptor);

/* Sets the first three of those. */
void descriptor_store(int descriptor, struct descriptor value);

#endif
