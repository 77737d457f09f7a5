/* The parts of a record's calls that failed, contended or kept a stack. The lane must be held. */
#ifndef CPROF_PRELOAD_RECORD_RECORDS_VARIANTS_H
#define CPROF_PRELOAD_RECORD_RECORDS_VARIANTS_H

#include "preload/thread/lane.h"

/* The variant of a record, or NULL when there is no room. */
struct profile_record *record_variant(struct lane *lane, struct profile_record *record,
                                      uint32_t outcome, profile_ref stack);

#endif
