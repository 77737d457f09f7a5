/* A module's function marks, left in the profile for later processes: a build runs one compiler
 * over and over. Forged ones could only misplace a site. Async-signal-safe. */
#ifndef CPROF_PRELOAD_THROUGH_SHARED_MARKS_H
#define CPROF_PRELOAD_THROUGH_SHARED_MARKS_H

#include "common/format/format.h"
#include "preload/through/function_marks.h"

struct shared_marks {
    uint64_t start;
    /* Ascending numbers of marks from `start`. A marked run begins at each even place, and ends at
     * the next. */
    const uint32_t *edges;
    uint32_t count;
};

/* False unless a process with the same patterns has added those of this profile_module. */
bool shared_marks_find(struct shared_marks *shared, profile_ref module);

/* Does nothing if they would take a noticeable part of the profile. */
void shared_marks_add(const struct function_marks *marks, profile_ref module);

/* `address` is as in the file. */
bool shared_marks_hold(const struct shared_marks *shared, uint64_t address);

#endif
