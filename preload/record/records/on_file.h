/* Making the records of calls on files. The lane must be held. */
#ifndef CPROF_PRELOAD_RECORD_RECORDS_ON_FILE_H
#define CPROF_PRELOAD_RECORD_RECORDS_ON_FILE_H

#include "preload/record/probe_call.h"
#include "preload/thread/lane.h"

/* 0 when there is no room. */
profile_ref record_make_on_file(struct lane *lane, profile_ref context,
                                const struct probe_call *call);

/* Has an open call counted in another record, which it returns. */
INLINE struct profile_record *record_move_call(struct lane *lane, struct profile_frame *frame,
                                               profile_ref ref)
{
    struct profile_record *from = lane_at(lane, SHARED(frame->record)), *to = lane_at(lane, ref);
    from->calls--;
    to->calls++;
    frame->record = ref;
    return to;
}

/* Moves an open call from a record with RECORD_LIGHT to the one for its file. Returns the record
 * that has it then. */
struct profile_record *record_move_to_file(struct lane *lane, struct profile_frame *frame);

#endif
