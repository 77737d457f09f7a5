/* The inline path for a busy thread's call on a path, which is named once the kernel has accepted
 * it. Each part that a row decides folds away for a constant row. Async-signal-safe. */
#ifndef CPROF_PRELOAD_WRAP_ON_PATH_H
#define CPROF_PRELOAD_WRAP_ON_PATH_H

#include <errno.h>
#include <fcntl.h>

#include "preload/profile/gate.h"
#include "preload/profile/op.h"
#include "preload/record/shared_probe.h"
#include "preload/sys/attachment.h"
#include "preload/thread/descriptor_turns.h"
#include "preload/wrap/call/result.h"
#include "preload/wrap/call/subject.h"
#include "preload/wrap/effects/file_effects.h"
#include "preload/wrap/general.h"
#include "preload/wrap/names/descriptors.h"
#include "preload/wrap/names/recheck_budget.h"

/* Which argument is the path of a function that can take this way, or -1. */
INLINE int on_path_index(const struct catalog_row *row)
{
    int index = row->arguments[0] == ARG_AT;
    bool is_plain = (row->effect == DOES_NOTHING || row->effect == DOES_OPEN) &&
                    (row->result == RETURNS_INT || row->result == RETURNS_LONG);
    return is_plain && row->arguments[index] == ARG_PATH ? index : -1;
}

/* Ends a call whose path the kernel has read, and returns its path's name. */
file_name on_path_leave(uint32_t op, int folder, const char *path, uintptr_t site,
                        uintptr_t position, uint64_t start_ticks, uint32_t error);

/* The caller has seen GATE_FAST and no pause. The symbol takes its arguments as `row` does. */
INLINE long on_path_call(enum catalog_id symbol, const struct catalog_row *row, WORDS,
                         uintptr_t site, uintptr_t position)
{
    const long words[] = {a, b, c, d, e, f};
    int index = on_path_index(row);
    struct probe_token token = {0};
    if (subject_path_can_wait(row, words, index) && LIKELY(recheck_budget_refuses()))
        token = shared_probe_enter(row->base, site, position, 0);
    if (UNLIKELY(!token.record))
        return wrap_general(a, b, c, d, e, f, symbol, NULL, site, position);
    if (row->effect == DOES_OPEN)
        descriptor_call_begin(position);
    long value = ((wrap_function *)op_definitions[symbol])(a, b, c, d, e, f);
    bool succeeded = result_is_success(row->result, value);
    uint32_t error = succeeded ? 0 : (uint32_t)errno;
    if (UNLIKELY(!(succeeded || subject_error_is_of_look_up(error)) ||
                 gate.modes[symbol] != GATE_FAST || attachment_thread_is_stale()))
        return wrap_resume_on_path(a, b, c, d, value, symbol, token, site, position);
    const char *path = (const char *)words[index];
    file_name name = on_path_leave(row->base, index ? (int)a : AT_FDCWD, path, site, position,
                                   token.start_ticks, error);
    if (row->effect == DOES_OPEN && succeeded)
        file_effects_note_open((int)value, name, path, words[index + 1]);
    if (row->effect == DOES_OPEN)
        descriptor_call_end(position);
    return value;
}

#endif
