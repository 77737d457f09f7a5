/* A lane's records: finding them, making them and adding durations to them. The lane must be held.
 */
#ifndef CPROF_PRELOAD_RECORD_RECORD_H
#define CPROF_PRELOAD_RECORD_RECORD_H

#include "common/format/histogram.h"
#include "preload/record/probe_call.h"
#include "preload/record/record_search.h"
#include "preload/sys/hash.h"
#include "preload/thread/lane.h"

/* While a record has a quick range, its last inline bucket is one of the first histogram's. */
enum { RECORD_WAITING = RECORD_INLINE_DURATIONS - 1 };

enum { RECORD_LONGEST_COUNTDOWN = UINT8_MAX };

/* Now and then a call leaves the inline path, so that sampling can look at its record. */
INLINE bool record_is_due_for_review(const struct profile_record *record)
{
    return record->calls % 1024 == 0;
}

/* Whether only heavy files and locks still get records of their own. */
static inline bool record_subjects_are_spent(const struct lane *lane)
{
    enum { MOST = 16384, LEAST_IF_SHARED = 32, PROFILE_BYTES_EACH = 16384 };
    uint64_t most_shared = mapping_store.mapped_bytes / PROFILE_BYTES_EACH;
    return lane->records_with_subject >= MOST || (lane->is_shared &&
                                                  SHARED(mapping_store.header->crowd.subjects) >=
                                                      (most_shared < MOST ? most_shared : MOST) &&
                                                  lane->thread->subjects >= LEAST_IF_SHARED);
}

static inline uint32_t record_subject_hash(uint64_t subject)
{
    return (uint32_t)hash_word(0, subject);
}

/* The record for a call made under `context`: its own, or a coarser one when a budget is spent.
 * 0 when there is no room for any. */
profile_ref record_for(struct lane *lane, profile_ref context, const struct probe_call *call);

/* The variant of a record, or NULL when there is no room. */
struct profile_record *record_variant(struct lane *lane, struct profile_record *record,
                                      uint32_t outcome, profile_ref stack);

/* Gives a lane an empty index. False when memory is out. */
bool record_index_reset(struct lane *lane);

/* Drops from the index the records whose module has gone. */
void record_index_prune(struct lane *lane);

/* Call when a module may have been unloaded: its addresses can now mean something else. No lane
 * need be held. */
void record_modules_changed(void);

/* Call when python_running has been set: a return address alone no longer tells a call's site. No
 * lane need be held. */
void record_python_started(void);

#endif
