/* What was at the profile's path before a run. The profile must be in place before the command
 * starts, so the earlier ones are moved first, and put back if the command never begins. */
#ifndef CPROF_CLI_CMD_RUN_EARLIER_H
#define CPROF_CLI_CMD_RUN_EARLIER_H

#include <limits.h>
#include <stdint.h>

#include "common/settings/settings.h"

struct earlier {
    char path[PATH_MAX], old_path[PATH_MAX + 8];
    char spare_path[PATH_MAX + 32]; /* a second, hidden name for the old profile, or "" */
    uint64_t run_id;                /* of the profile at the path; 0 without one */
};

/* Call it before the new profile is created, with what store_create() will be given. */
void earlier_keep(struct earlier *earlier, const struct settings *settings, const char *program,
                  int pid);

/* The command has begun: lets go of the profile that was PATH.old. May be called again. */
void earlier_release(struct earlier *earlier);

/* Removes this run's profile, which may have gone to another path, and undoes its moves. */
void earlier_restore(struct earlier *earlier, const char *new_path, uint64_t new_run_id);

#endif
