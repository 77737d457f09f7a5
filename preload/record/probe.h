/* The recorder, which wrappers, return stubs and annotations all feed.
 *
 * A caller tries the inline path of preload/record/fast.h, and falls back on the general path here.
 * The caller has made the runtime ready, if it can be: until then calls are ignored. Both are
 * async-signal-safe, leave errno alone and touch no vector register. */
#ifndef CPROF_PRELOAD_RECORD_PROBE_H
#define CPROF_PRELOAD_RECORD_PROBE_H

#include <stdbool.h>
#include <stdint.h>

#include "common/base/text.h"
#include "common/format/format.h"
#include "preload/record/probe_call.h"
#include "preload/thread/lane.h"

enum probe_verdict {
    PROBE_IGNORED, /* guarded, paused or untraced; logged as such */
    PROBE_SPILLED, /* counted, but it has no frame: nothing is to be ended */
    PROBE_OPEN,    /* counted, and its frame is on the stack */
};

enum probe_verdict probe_enter(const struct probe_call *call, struct probe_token *token);

/* The inline path again, for a call that library code may have made by a way that is known. The
 * token has no record if it declines. The caller has seen what fast_enter() asks for. */
struct probe_token probe_enter_through(uint32_t op, uintptr_t site, uintptr_t position,
                                       uint64_t subject);

/* Ends the innermost call made at result->position, and any abandoned inside it. Returns false if
 * there is none, as after a coroutine switch or a fork: its duration is lost. *end_ticks is 0 for a
 * call that was not timed. */
bool probe_leave(const struct probe_result *result, uint64_t *end_ticks);

/* Ends an annotation on the thread that began it, in any order, paused or not. Returns the time, or
 * 0 if it was not timed. A token from before a fork is ignored. */
uint64_t probe_end(struct probe_token token, uintptr_t position);

/* Counts something that is already over, without a frame: a mark, or a range that another thread
 * began. A `start_ticks` of 0 leaves it untimed. */
void probe_span(const struct probe_call *call, uint64_t start_ticks, uint64_t end_ticks);

/* Drops the calls and scopes that a jump to `position` abandons. */
void probe_unwind(uintptr_t position);

enum probe_reason { REASON_GUARDED, REASON_TOO_DEEP, REASON_PAUSED, REASON_NOT_SELECTED };

/* Logs a call that is not recorded, if the log's level asks for it. */
void probe_log_unrecorded(const struct probe_call *call, enum probe_reason reason);

struct probe_event {
    uint32_t op;
    bool leaving;
    uint32_t outcome;
    uintptr_t site;
    uint64_t start_ticks, end_ticks, amount; /* when leaving; the times are 0 if not timed */
};

struct lane;

/* It runs as part of the probe, with `lane` held and outside the call's own duration: it must leave
 * errno and the vector registers alone, and raise the guard around any code of others. */
typedef void probe_observer(struct lane *lane, const struct probe_event *event);

/* Shows `observer` each recorded call, except that it may miss the catalog's groups that have no
 * bit in `groups`. NULL turns that off. */
void probe_observe(probe_observer *observer, uint32_t groups);

#endif
