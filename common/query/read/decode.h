/* Turns a record into a description of its calls. The modules in decoded/ do that for its parts. */
#ifndef CPROF_COMMON_QUERY_READ_DECODE_H
#define CPROF_COMMON_QUERY_READ_DECODE_H

#include "common/query/read/decoded/nodes.h"
#include "common/query/read/decoded/once.h"
#include "common/query/read/decoded/places.h"

/* Describes the calls of a record, or of its variant if that is not NULL. */
const struct node *decode_call(struct scan *scan, const struct lane *lane,
                               const struct profile_record *record,
                               const struct profile_record *variant, struct call *call);

/* Most of the work on a record, and of the memory, goes on these. */
enum decode_saving {
    WITHOUT_SITE = 1 << 0,       /* or stack */
    WITHOUT_NEW_FILE = 1 << 1,   /* one that the report has not met may be left out */
    WITHOUT_OPEN_FILE = 1 << 2,  /* a light record's, which says nothing of calls that are over */
    WITHOUT_QUIET_LOCK = 1 << 3, /* see alike/quiet_locks.h */
};

/* Likewise, for a caller that can do without some of it. */
const struct node *decode_call_saving(struct scan *scan, const struct lane *lane,
                                      const struct profile_record *record,
                                      const struct profile_record *variant, unsigned savings,
                                      struct call *call);

#endif
