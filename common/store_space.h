/* What creating and joining a profile share with claiming space in it. */
#ifndef CPROF_COMMON_STORE_SPACE_H
#define CPROF_COMMON_STORE_SPACE_H

#include <stdint.h>

#include "common/store.h"

enum { STORE_PAGE_BYTES = 4096 };

/* Has the file system back a range of the mapping, which starts on a page. Returns 0 or -errno. */
long store_populate(const struct store *store, uint64_t start, uint64_t end);

#endif
