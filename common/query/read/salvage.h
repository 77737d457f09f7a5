/* Lists lead from the youngest object to the oldest, so cutting off a profile's end loses their
 * heads. The records that remain can still be told by their shape. */
#ifndef CPROF_COMMON_QUERY_READ_SALVAGE_H
#define CPROF_COMMON_QUERY_READ_SALVAGE_H

#include "common/query/read/scan.h"

struct salvage {
    struct list records, light_blocks; /* as in a struct lane */
};

/* Searches the whole file for what no list has led to. Call once the lists have been followed. */
struct salvage salvage_find(struct scan *scan);

#endif
