/* What a file system promises to those who map its files. Async-signal-safe. */
#ifndef CPROF_COMMON_STORE_DISK_H
#define CPROF_COMMON_STORE_DISK_H

#include <sys/statfs.h>

#include "common/format/format.h"

/* Where the counts of a profile on this file system can be kept without risk to the program. */
enum profile_placement store_disk_placement(const struct statfs *disk);

/* The same for the file system that a descriptor is on. */
enum profile_placement store_disk_placement_of(long fd);

/* The same for an empty file that is open for reading and writing, which can tell more. */
enum profile_placement store_disk_placement_of_empty(long fd);

#endif
