/* Tells a change in time from what differs between any two runs. docs/diff.md gives the rules. */
#ifndef CPROF_COMMON_QUERY_COMPARE_NOISE_H
#define CPROF_COMMON_QUERY_COMPARE_NOISE_H

#include "common/query/compare/pairs.h"

/* What is known of the conditions of each run. */
struct noise {
    double sample_ns;        /* for rows of CPU time, what one sample stands for; else 0 */
    bool has_sampled_blocks; /* the rows are of the heap, and on some side estimates */
    struct run_noise {
        double elapsed_ns;
        double cpu_wait_ns;
        double slowdown; /* of its short calls as a whole, against the other run; at least 1 */
    } runs[SIDES];
};

struct noise noise_measure(struct report *const reports[SIDES], const struct list *matches);

/* Whether noise_least() is sure to be 0 for all of a pair's times, as it is for most small rows. */
bool noise_hides_times(const struct noise *noise, const struct pair *pair);

/* The least that a figure on the `higher` side would be without noise, or 0 if even that might be
 * no more than on the other side. */
double noise_least(const struct noise *noise, const struct pair *pair, enum side higher,
                   enum column_id id);

/* The least that a figure of the heap might be, were it not for the luck of samples. */
double noise_sure_bytes(uint64_t bytes, bool is_sampled);

#endif
