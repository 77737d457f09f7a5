/* gcc splits some functions into a head, with their first tests, and a part. The head goes on in
 * the part, and so do callers that have inlined the head. Only the latter make a new call.
 *
 * So a part has two hooks. The first has `is_gate` set and counts nothing: it passes each call to
 * the moved instructions, or to the thunk of the second, which is its `next`. */
#ifndef CPROF_PRELOAD_HOOK_INSIDE_PART_H
#define CPROF_PRELOAD_HOOK_INSIDE_PART_H

#include "preload/hook/thunk.h"

/* Where a call that has reached a gate goes on to. Async-signal-safe. */
const void *part_route(const struct hook *gate_hook, const struct stub_call *call);

#endif
