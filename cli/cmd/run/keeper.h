/* Gives an annex (common/format/annex.h) to each user that a supervisor of the run changes to, so
 * that the profile stays its owner's alone. Only root has a keeper. See common/store/handover.h. */
#ifndef CPROF_CLI_CMD_RUN_KEEPER_H
#define CPROF_CLI_CMD_RUN_KEEPER_H

#include "common/store/store.h"

/* Begins to answer, and sets the store's key. Without a keeper the key stays 0. Signals must be
 * blocked. */
void keeper_start(struct store *store);

/* Call it once the profile is unmapped. Returns when the annexes have been copied into it. If the
 * command has left daemons behind, the keeper goes on until they have ended. */
void keeper_finish(void);

#endif
