/* Which of a lane's records a call is counted in. The lane must be held. */
#ifndef CPROF_PRELOAD_RECORD_RECORD_H
#define CPROF_PRELOAD_RECORD_RECORD_H

#include "common/format/histogram.h"
#include "preload/record/probe_call.h"
#include "preload/record/record_search.h"
#include "preload/record/records/make.h"
#include "preload/sys/hash.h"
#include "preload/thread/lane.h"

/* Now and then a call leaves the inline path, so that sampling can look at its record. */
INLINE bool record_is_due_for_review(const struct profile_record *record)
{
    return record->calls % 1024 == 0;
}

static inline uint32_t record_subject_hash(uint64_t subject)
{
    return (uint32_t)hash_word(0, subject);
}

/* The record for a call made under `context`: its own, or a coarser one when a budget is spent.
 * 0 when there is no room for any. */
profile_ref record_for(struct lane *lane, profile_ref context, const struct probe_call *call);

#endif
