/* CPROF_TIMING=sampled: which calls of a hot, short site are timed, and what each stands for. */
#ifndef CPROF_PRELOAD_RECORD_SAMPLED_TIMING_H
#define CPROF_PRELOAD_RECORD_SAMPLED_TIMING_H

#include "preload/thread/lane.h"

static inline bool sampled_timing_applies(const struct profile_op *op)
{
    return op->flags & OP_NEVER_BLOCKS || op->op_class == OP_FUNCTION || op->op_class == OP_SCOPE;
}

/* Returns how many of the record's calls this duration stands for, which may be none, and chooses
 * the next one to time. `result` is the record or a variant of it. With `is_rationed`, it
 * samples however uneven the durations are. The lane must be held. */
uint32_t sampled_timing_take(struct lane *lane, struct profile_record *record,
                             struct profile_record *result, uint64_t ticks, bool is_rationed);

/* A call that can block is closing `frame`. If it took long, the calls, scopes and holds around it
 * count once, and those that went untimed are timed from its start. The lane must be held. */
void sampled_timing_note_block(struct lane *lane, struct profile_frame *frame, uint64_t ticks);

#endif
