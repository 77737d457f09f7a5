/* The kinds of data in a profile, each with the module that reads it into the report. */
#ifndef CPROF_COMMON_QUERY_READ_READERS_H
#define CPROF_COMMON_QUERY_READ_READERS_H

#include "common/query/read/scan.h"

/* Lists the profile's sections in the scan. One that nothing here reads becomes a gap. */
void readers_find_sections(struct scan *scan);

/* Every lane of the process must have its thread. */
void readers_add_process(struct scan *scan, struct process *process);

/* After all the processes. */
void readers_add_profile(struct scan *scan);

/* Tells the table's store which threads are to come, so that it can tell which rows are finished.
 */
void readers_announce_lanes(struct scan *scan);

#endif
