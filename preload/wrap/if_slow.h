/* The inline path for a function whose quick calls a budget no longer counts. It only reads the
 * clock, and keeps the descriptors' table true. A slow call is recorded once it has returned. Each
 * part that a row decides folds away for a constant row. Async-signal-safe. */
#ifndef CPROF_PRELOAD_WRAP_IF_SLOW_H
#define CPROF_PRELOAD_WRAP_IF_SLOW_H

#include "preload/budget/budget.h"
#include "preload/profile/gate.h"
#include "preload/profile/op.h"
#include "preload/sys/attachment.h"
#include "preload/thread/descriptor_turns.h"
#include "preload/wrap/call/call.h"
#include "preload/wrap/call/subject.h"
#include "preload/wrap/names/descriptors.h"

/* Ends a call that is slow, or during which its mode has changed. `closed` is the name that the
 * descriptor of a close had. */
long if_slow_resume(const long *words, long value, enum catalog_id symbol, uint64_t start_ticks,
                    file_name closed, uintptr_t site, uintptr_t position);

/* The caller has seen GATE_IF_SLOW and no pause, and that the call is an open or would suit another
 * inline path. The symbol takes its arguments as `row` does. */
INLINE long if_slow_call(enum catalog_id symbol, const struct catalog_row *row, WORDS,
                         uintptr_t site, uintptr_t position)
{
    bool opens = row->effect == DOES_OPEN, closes = row->effect == DOES_CLOSE;
    file_name closed = closes ? descriptors_peek((int)a) : 0;
    if (opens || closes)
        descriptor_call_begin(position);
    /* As in file_effects_before(): another thread may get the number at once. */
    if (closes)
        descriptors_forget((int)a);
    uint64_t start_ticks = arch_ticks();
    long value = ((wrap_function *)op_definitions[symbol])(a, b, c, d, e, f);
    if (UNLIKELY(gate.modes[symbol] != GATE_IF_SLOW || attachment_thread_is_stale() ||
                 arch_ticks() - start_ticks >= budget_slow_ticks))
        return if_slow_resume((const long[]){a, b, c, d, e, f}, value, symbol, start_ticks, closed,
                              site, position);
    if (closes)
        descriptors_forget((int)a);
    if (opens && (int)value >= 0)
        descriptors_add((int)value, subject_unnamed_file());
    if (opens || closes)
        descriptor_call_end(position);
    return value;
}

#endif
