/* Estimates the CPU time that tracing added: by what was done, priced as in common/format/cost.h,
 * and by the CPU samples that fell in cprof's own code. */
#ifndef CPROF_COMMON_QUERY_READ_COST_OVERHEAD_H
#define CPROF_COMMON_QUERY_READ_COST_OVERHEAD_H

#include "common/query/read/scan.h"

/* Adds the cost of a record, or of its variant `part`. Sets counts->probe_ns. `part` is NULL for
 * light calls, which `record` only stands for. */
void overhead_add_calls(struct scan *scan, const struct lane *lane,
                        const struct profile_record *record, const struct profile_record *part,
                        struct counts *counts);

void overhead_add_samples(struct scan *scan, bool are_in_cprof, uint64_t samples, uint64_t ns);

/* After all of those: adds the profile's sum to the report. */
void overhead_add_profile(struct scan *scan);

#endif
