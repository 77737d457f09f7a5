/* Making records, and what a lane can afford of them. The lane must be held. A function that
 * gives a ref gives 0 when there is no room. */
#ifndef CPROF_PRELOAD_RECORD_RECORDS_MAKE_H
#define CPROF_PRELOAD_RECORD_RECORDS_MAKE_H

#include "preload/profile/mapping.h"
#include "preload/profile/node.h"
#include "preload/record/inherited.h"
#include "preload/record/probe_call.h"
#include "preload/thread/lane.h"

enum {
    RECORD_MOST_DETAILED = 1 << 18,
    RECORD_MOST_SUBJECTS = 1 << 14,
    RECORD_LONGEST_COUNTDOWN = UINT8_MAX
};

static inline bool record_detail_is_affordable(const struct lane *lane)
{
    return lane->records < RECORD_MOST_DETAILED && !mapping_is_nearly_full();
}

/* Whether only heavy files and locks still get records of their own. */
static inline bool record_subjects_are_spent(const struct lane *lane)
{
    enum { MOST = RECORD_MOST_SUBJECTS, LEAST_IF_SHARED = 32, PROFILE_BYTES_EACH = 16384 };
    uint64_t most_shared = mapping_store.limit_bytes / PROFILE_BYTES_EACH;
    return lane->records_with_subject >= MOST || (lane->is_shared &&
                                                  SHARED(mapping_store.header->crowd.subjects) >=
                                                      (most_shared < MOST ? most_shared : MOST) &&
                                                  lane->thread->subjects >= LEAST_IF_SHARED);
}

/* The site that the calls under `context` have in place of their own, or 0. */
static inline profile_ref record_lent_site(const struct lane *lane, profile_ref context)
{
    return context > NODE_LOST ? ((const struct profile_node *)lane_at(lane, context))->lent_site
                               : 0;
}

/* Room for a record, to be filled in place, as the stack may be small; or NULL. */
struct profile_record *record_claim(struct lane *lane);

/* Puts a record that has been filled onto `list`. */
profile_ref record_enlist(struct profile_record *record, profile_ref *list);

/* Goes on counting in a record that an earlier process made. */
profile_ref record_reopen(struct lane *lane, profile_ref context, const struct probe_call *call,
                          profile_ref ref);

/* `inner_context` is that of the calls which are made inside the record's. */
profile_ref record_make_named(struct lane *lane, profile_ref context, const struct probe_call *call,
                              const struct record_names *names, profile_ref inner_context);

/* Works the names out first, which may need the side stack. The second goes there if it must. */
profile_ref record_make(struct lane *lane, profile_ref context, const struct probe_call *call,
                        uint16_t flags);
profile_ref record_make_where_it_fits(struct lane *lane, profile_ref context,
                                      const struct probe_call *call);

#endif
