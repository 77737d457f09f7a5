/* A launch is a gap until its program adds an entry to the same file. One that goes on in an annex
 * never does, so the keeper settles it. */
#ifndef CPROF_CLI_CMD_RUN_ARRIVAL_H
#define CPROF_CLI_CMD_RUN_ARRIVAL_H

#include "cli/model/annex/holder.h"

/* For a program that is about to join `annex`, with its pid as it knows it. Returns the launch that
 * was settled, or NULL. */
struct profile_launch *arrival_settle(const struct annex_holder *holder, const struct annex *annex,
                                      int32_t pid);

#endif
