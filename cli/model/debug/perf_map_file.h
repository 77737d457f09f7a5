/* Finds the perf map file of one process. */
#ifndef CPROF_CLI_MODEL_DEBUG_PERF_MAP_FILE_H
#define CPROF_CLI_MODEL_DEBUG_PERF_MAP_FILE_H

#include <sys/stat.h>

#include "common/query/names.h"

/* Opens the file, in the /tmp that the process sees while it lives and else in ours. Returns -1 if
 * there is none, and also sets *refusal if there is one that cannot be taken for the process's. */
int perf_map_file_open(const struct code_owner *writer, struct stat *status, const char **refusal);

#endif
