/* What a door tells the recorder about one call. */
#ifndef CPROF_PRELOAD_RECORD_PROBE_CALL_H
#define CPROF_PRELOAD_RECORD_PROBE_CALL_H

#include <stdbool.h>
#include <stdint.h>

#include "common/base/text.h"
#include "common/format/catalog.h"
#include "common/format/format.h"
#include "preload/profile/site.h"
#include "preload/through/through.h"

/* Subjects that stand for many. Any other but 0 is greater. */
enum {
    PROBE_LIGHT = 1,  /* a file whose calls may become light calls */
    PROBE_FOLDED = 2, /* a file or lock that has no name of its own */
};

/* How a frame's life is tied to the machine stack. */
enum probe_extent {
    EXTENT_CALL,     /* over once a call is made at or above its position */
    EXTENT_SCOPE,    /* over once a call is made above its position */
    EXTENT_FLOATING, /* over only when it is ended */
};

struct probe_call {
    uint32_t op;
    uint8_t extent;         /* enum probe_extent */
    bool may_block;         /* time it even if its site is sampled */
    bool hasty;             /* the inline path may decline rather than search for the record */
    uintptr_t site;         /* the return address; a stub's for a tail call */
    uintptr_t position;     /* ARCH_CALL_POSITION() in the function that the program called */
    uint64_t subject;       /* a lock's address, a text's ref, one of the above or 0 */
    uint64_t amount;        /* bytes, when they are known beforehand */
    struct through through; /* left 0 by a door that has not looked through library code */
    /* The position of the call that returns to `site`, if that is not `position`. The stack is read
     * from there, so it must be right. */
    uintptr_t site_position;
    const struct site_source *source; /* or NULL */
    /* Writes "name(arguments)" for the log; without it the log shows "name(…)". */
    void (*describe)(const struct probe_call *call, struct text *out);
};

/* What the call's record has as its key_site. */
INLINE uint64_t probe_key(const struct probe_call *call)
{
    return call->through.key ?: call->site;
}

static inline uintptr_t probe_site_position(const struct probe_call *call)
{
    return call->site_position ?: call->position;
}

static inline bool probe_names_file(const struct probe_call *call)
{
    if (call->op >= CATALOG_COUNT || call->subject <= PROBE_FOLDED)
        return false;
    const struct catalog_row *row = &catalog_rows[call->op];
    int index = catalog_subject(row);
    return index >= 0 && catalog_subject_kind(row->arguments[index]) == OP_ON_FILE;
}

struct probe_result {
    uintptr_t position;
    uint64_t amount;
    uint32_t outcome; /* enum outcome */
    /* Writes "name(arguments) = result" for the log; may be NULL. */
    void (*describe)(const struct probe_result *result, struct text *out);
};

/* An open call or annotation, for those who end it themselves. */
struct probe_token {
    struct profile_record *record;
    uint64_t start_ticks;
};

#endif
