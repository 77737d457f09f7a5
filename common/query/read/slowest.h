/* The slowest calls and frames of all, from those that each thread and process kept. */
#ifndef CPROF_COMMON_QUERY_READ_SLOWEST_H
#define CPROF_COMMON_QUERY_READ_SLOWEST_H

#include "common/query/read/scan.h"

struct slow_records {
    const struct profile_record *record, *variant;
};

/* Describes one of a thread's slowest calls. The result has no record if it cannot be read. */
struct slow_records slowest_decode(struct scan *scan, const struct lane *lane,
                                   struct profile_slow_call entry, struct call *call);

/* How much of the call at `index` was a wait for a CPU, as far as the recorder found. */
uint64_t slowest_runnable_ns(const struct lane *lane, size_t index);

void slowest_add_lane(struct scan *scan, struct lane *lane);
void slowest_add_frames(struct scan *scan, struct process *process);

#endif
