/* The profiles in a folder. */
#ifndef CPROF_CLI_MODEL_FOLDER_H
#define CPROF_CLI_MODEL_FOLDER_H

#include <limits.h>

#include "common/query/report.h"

/* Adds to `paths` the folder's profiles, in the order of their names. Where they are ranks of a
 * job, only the newest job's are taken, and the others become gaps. Returns false after printing an
 * error.
 */
bool folder_select(struct report *report, const char *folder, struct list *paths);

/* Adds a gap for each of some named profiles that is from an earlier launch than the rest, where
 * no job's name tells so. */
void folder_check_launch(struct report *report, const struct list *paths);

/* The path of the profile that started last, to be freed; NULL after printing an error. */
char *folder_newest(const char *folder);

/* The path that was last noted, which is written to `target`; or NULL. */
const char *folder_outside(const char *folder, char target[PATH_MAX]);

/* Lets folder_newest() consider one profile outside the user's private `folder`, if it can. */
void folder_note_outside(const char *folder, const char *path);

#endif
