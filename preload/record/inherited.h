/* The records of a thread's entry that processes hand on (preload/profile/takeover.h). A record's
 * keys are addresses, which mean nothing to the next process, so it is found by its names instead,
 * in the index that all processes share. The lane must be held. */
#ifndef CPROF_PRELOAD_RECORD_INHERITED_H
#define CPROF_PRELOAD_RECORD_INHERITED_H

#include "preload/thread/lane.h"

/* What a reader knows a record by. */
struct record_names {
    profile_ref node, site, subject;
    uint32_t flags;
};

/* Where the entry keeps the ref of such a record that this process has not used yet; that is 0 if
 * there is none. NULL without room, or if there is no such place and not `may_add`. */
profile_ref *inherited_place(const struct lane *lane, const struct record_names *names,
                             bool may_add);

#endif
