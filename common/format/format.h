/* The profile file, format 2. Threads count straight into it; docs/format.md is the guide.
 *
 * Fields are little-endian and fixed-width. Objects name each other by profile_ref. Space is handed
 * out in rising order and never moves, so a larger ref is a younger object, but for records, which
 * a thread claims ahead. Lists are pushed at the head with a release store once their element is
 * whole. A reader trusts none of this: the file may be live, cut short or foreign.
 *
 * The format grows in two ways that need no new version. The structs in profile_sizes take new
 * fields at their end, where 0 must mean "not known". And a new kind of data is announced by a
 * profile_section, so that a reader which does not know it can say so. */
#ifndef CPROF_COMMON_FORMAT_FORMAT_H
#define CPROF_COMMON_FORMAT_FORMAT_H

#include "common/format/layout/header.h"
#include "common/format/layout/names.h"
#include "common/format/layout/processes.h"
#include "common/format/layout/records.h"
#include "common/format/layout/threads.h"

#define PROFILE_SIZES                                                                              \
    ((struct profile_sizes){sizeof(struct profile_header), sizeof(struct profile_process),         \
                            sizeof(struct profile_thread), sizeof(struct profile_launch)})

#endif
