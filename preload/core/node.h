/* The call tree. Async-signal-safe. */
#ifndef CPROF_PRELOAD_CORE_NODE_H
#define CPROF_PRELOAD_CORE_NODE_H

#include "common/format.h"

/* The node for calls of the profile_op `op` under `parent`, or NULL when the profile is full. */
const struct profile_node *node_for(profile_ref parent, profile_ref op, profile_ref lent_site);

#endif
