/* Ending a call that did not begin in the record for its subject. Async-signal-safe. */
#ifndef CPROF_PRELOAD_RECORD_LATE_SUBJECT_H
#define CPROF_PRELOAD_RECORD_LATE_SUBJECT_H

#include "preload/record/probe_call.h"

/* Moves the open call to the record for call->subject, or for the file of a record with
 * RECORD_LIGHT, unless it can be a light call. Ends it at `end_ticks`, a reading from before the
 * subject was worked out; 0 if the call is not timed. False if it is still for probe_leave() to
 * end. */
bool late_subject_leave(const struct probe_call *call, bool is_light_name,
                        const struct probe_result *result, uint64_t end_ticks,
                        struct probe_token *token);

#endif
