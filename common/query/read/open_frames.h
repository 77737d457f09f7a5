/* How long the calls that a thread is still inside have lasted. */
#ifndef CPROF_COMMON_QUERY_READ_OPEN_FRAMES_H
#define CPROF_COMMON_QUERY_READ_OPEN_FRAMES_H

#include "common/query/read/scan.h"

struct open_span {
    bool timed; /* if not, the times are 0 */
    uint64_t total_ns, self_ns;
};

/* A lane's frames, by record. Zero is empty. */
struct open_frames {
    struct map records;
};

struct open_frames open_frames_measure(struct scan *scan, const struct lane *lane);

/* Lists struct open_span: one for each of the record's calls that has not returned. */
struct list open_frames_of(const struct open_frames *frames, profile_ref record);

#endif
