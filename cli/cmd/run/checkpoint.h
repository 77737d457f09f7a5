/* Copies a staged run's counts to its profile every few seconds (common/store/staging.h), for
 * readers on other machines, and for the day that this one's memory is lost. */
#ifndef CPROF_CLI_CMD_RUN_CHECKPOINT_H
#define CPROF_CLI_CMD_RUN_CHECKPOINT_H

#include "common/store/store.h"

/* All zeros for a run that is not staged. */
struct checkpoint {
    const struct store *store;
    int fd; /* follows the profile if it is renamed */
    uint64_t due_ns;
};

void checkpoint_start(struct checkpoint *checkpoint, const struct store *store);

/* Writes one if it is due. Returns whether there will be more. */
bool checkpoint_attempt(struct checkpoint *checkpoint);

/* Call once the store is unmapped. Frees the staging file of a profile that has been deleted, and
 * completes one that has no writer left. Also frees those that nobody has come for in a week. */
void checkpoint_end(struct checkpoint *checkpoint);

#endif
