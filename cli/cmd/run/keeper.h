/* Opens the profile for programs of the run that a supervisor has started as another user, so that
 * the file can stay its owner's alone. Only root has a keeper. See common/store/handover.h. */
#ifndef CPROF_CLI_CMD_RUN_KEEPER_H
#define CPROF_CLI_CMD_RUN_KEEPER_H

#include "common/store/store.h"

/* Begins to answer, in a thread, and sets the store's key. Without a keeper the key stays 0. The
 * store's path must last. */
void keeper_start(struct store *store);

/* If the command has left daemons behind, a process goes on answering until they have ended. Call
 * it once the profile is unmapped. */
void keeper_linger(void);

#endif
