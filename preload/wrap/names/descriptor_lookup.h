/* What the kernel says of a descriptor. Async-signal-safe, but too deep for a small stack. */
#ifndef CPROF_PRELOAD_WRAP_NAMES_DESCRIPTOR_LOOKUP_H
#define CPROF_PRELOAD_WRAP_NAMES_DESCRIPTOR_LOOKUP_H

#include <sys/stat.h>

#include "preload/wrap/names/name.h"

/* `status` is the descriptor's, or all zero if that is unknown. `earned` is as for name_of_text().
 */
file_name descriptor_lookup(int descriptor, const struct stat *status, bool earned);

/* False if `name` is surely not that of the descriptor, whose status this is. */
bool descriptor_lookup_fits(int descriptor, const struct stat *status, file_name name);

/* For a descriptor that does not fit its path, which opened it at `since_ticks`, or 0 if that is
 * unknown. Whether the path has plainly come to lead elsewhere: to a newer file, as when a log is
 * rotated, or through a newer link. That does not prove that the descriptor has kept its file. */
bool descriptor_lookup_was_left_behind(int descriptor, const struct stat *status, file_name name,
                                       uint64_t since_ticks);

#endif
