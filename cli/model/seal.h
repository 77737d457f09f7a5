/* What is done to a profile once its run is over: symbols are stored in it, and it is compacted. */
#ifndef CPROF_CLI_MODEL_SEAL_H
#define CPROF_CLI_MODEL_SEAL_H

#include "common/query/report.h"

/* For `cprof run`, once the command has ended and the caller has unmapped the profile: stores the
 * symbols that can be resolved in a small part of the run's time, then trims the file. Does nothing
 * while a writer lives, or if the file at `path` is not that of `run_id`. `shown` is the first
 * screen's report, with WANT_SITES, or NULL. */
void seal_profile(const char *path, uint64_t run_id, struct report *shown);

#endif
