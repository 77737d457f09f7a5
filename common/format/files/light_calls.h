/* Light calls: what a thread keeps, in place of records, while it meets new files in a burst.
 *
 * Such a call is counted in a record as it begins, like any other. When it ends it leaves that
 * record's count, and is appended to the thread's light calls with all that is known of it. So a
 * file's calls may be divided between these and records of its own, and a reader adds them up. */
#ifndef CPROF_COMMON_FORMAT_FILES_LIGHT_CALLS_H
#define CPROF_COMMON_FORMAT_FILES_LIGHT_CALLS_H

#include "common/format/format.h"

/* Its data is one word: roughly how many bytes the calls and their names have taken. */
#define PROFILE_SECTION_LIGHT "light calls"

enum { LIGHT_TICK_BITS = 18, LIGHT_ERROR_BITS = 8, LIGHT_AMOUNT_BITS = 20 };

struct profile_light_call {
    profile_ref record; /* gives the node and the site. Written last: 0 if there is no call here */
    profile_ref file;   /* the text of a profile_light_name */
    uint64_t ticks : LIGHT_TICK_BITS, child_ticks : LIGHT_TICK_BITS;
    uint64_t error : LIGHT_ERROR_BITS, amount : LIGHT_AMOUNT_BITS;
};

/* By these, a block can be found in a file whose lists are broken. No op has so high a number,
 * which a record has in that place, and no text has these bytes in UTF-8. */
enum { LIGHT_CALLS_ALIGNMENT = 64 };
#define LIGHT_CALLS_MARK 0xfec411f5U

struct profile_light_calls {
    profile_ref next; /* in profile_thread.light_calls */
    uint32_t capacity;
    uint32_t second; /* in which they all ended, as in history.h */
    uint32_t mark;
    struct profile_light_call calls[];
};

/* A file whose name weighs this much has records for its further calls. */
enum { LIGHT_NAME_HEAVY = 128 };

/* Comes just before a profile_text that is not in the writers' index. */
struct profile_light_name {
    uint32_t weight; /* 1 for each call, and more for a slow one */
    uint32_t unused;
};

static inline profile_ref light_name_of_text(profile_ref text)
{
    return text - (profile_ref)(sizeof(struct profile_light_name) / PROFILE_REF_UNIT);
}

_Static_assert(sizeof(struct profile_light_call) == 16, "the format is fixed");

#endif
