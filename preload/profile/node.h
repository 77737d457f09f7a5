/* The call tree. Async-signal-safe. */
#ifndef CPROF_PRELOAD_PROFILE_NODE_H
#define CPROF_PRELOAD_PROFILE_NODE_H

#include "common/format/format.h"

enum {
    /* The context inside a call whose place is unknown. As a parent, it gives a node at the top for
     * calls that another of the same op encloses. */
    NODE_LOST = 1,
    NODE_LONGEST_CYCLE = 2048, /* how far up recursion is looked for */
};

/* Equal for ops that share a report's row, such as one symbol in two libraries. */
uint64_t node_identity(profile_ref op);

/* The node for calls of the profile_op `op` under `parent`, or NULL when the profile is full. */
const struct profile_node *node_for(profile_ref parent, profile_ref op, profile_ref lent_site);

/* The same for a new record that no other process will look for. An operator has nodes for each of
 * its sites, and those are made anew: that is quicker than sharing, and means the same. */
const struct profile_node *node_for_record(profile_ref parent, profile_ref op,
                                           profile_ref lent_site);

#endif
