/* Names for files and sockets, within a budget. Async-signal-safe. */
#ifndef CPROF_PRELOAD_WRAP_NAMES_NAME_H
#define CPROF_PRELOAD_WRAP_NAMES_NAME_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "preload/profile/mapping.h"
#include "preload/record/probe_call.h"
#include "preload/record/records/burst.h"

/* 0 for nothing known. Otherwise the low half is a text's ref; or it is PROBE_FOLDED, and the high
 * half is a hash by which the name's weight is kept. Above a text's ref, 1 marks a light name
 * (common/format/files/light_calls.h). */
typedef uint64_t file_name;

static inline profile_ref name_ref(file_name name)
{
    return (profile_ref)name;
}

static inline uint32_t name_hash(file_name name)
{
    return (uint32_t)(name >> 32);
}

static inline bool name_is_light(file_name name)
{
    return name >> 32 && name_ref(name) > PROBE_FOLDED;
}

/* The subject with which the calling thread's next call on a file begins. With PROBE_LIGHT, its
 * record is then to be given the name's ref as its subject. */
INLINE uint64_t name_subject(file_name name)
{
    return name_is_light(name) && burst_takes(lane_locals.fast, name_ref(name)) ? PROBE_LIGHT
                                                                                : name_ref(name);
}

/* Empty for a name that has no text. */
struct mapped_text name_text(file_name name);

bool name_has_prefix(file_name name, const char *prefix);

/* The name for this text. `earned` gives it one even when the budget is spent. */
file_name name_of_text(const char *bytes, size_t size, bool earned);

/* Whether only heavy things still get names. */
bool name_budget_is_spent(void);

/* The folded name for this text, if name_of_text() gives that; else 0, and no name is made. */
file_name name_if_folded(const char *bytes, size_t size);

/* Adds a call to the weight of an unnamed thing, and says whether it now deserves a name. */
bool name_is_earned(uint32_t hash);

file_name name_folded(uint32_t hash);

#endif
