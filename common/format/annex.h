/* Another user's processes are never handed the profile. They count in an annex: a whole profile of
 * their own, in memory whose size is sealed. The command that holds it copies it into the profile,
 * where each annex has a section. */
#ifndef CPROF_COMMON_FORMAT_ANNEX_H
#define CPROF_COMMON_FORMAT_ANNEX_H

#include "common/format/format.h"

#define PROFILE_SECTION_ANNEX "annex"

/* The memory's name is this, and then the profile's path. */
#define ANNEX_NAME_PREFIX "cprof:"

enum { MOST_ANNEXES = 256, ANNEX_PIECE_ALIGNMENT = 64, ANNEX_PIECE_MARK = 0x78656e41 };

/* The section's data. */
struct profile_annex {
    uint32_t uid;
    uint32_t is_behind;            /* the memory may have counts that the copy lacks */
    int32_t holder_pid, holder_fd; /* where to find the memory, */
    uint64_t inode;                /* and how to know it */
    profile_ref pieces;            /* the copy, from its end to its start */
    profile_ref symbols;           /* a piece that begins with its profile_symbols, or 0 */
};

/* Those of a copy are aligned and marked, so that a search of a damaged profile can step over them.
 */
struct profile_annex_piece {
    profile_ref next;
    uint32_t mark;
    uint64_t offset, size; /* in the annex */
    char bytes[];
};

#endif
