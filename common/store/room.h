/* How much of a file system a profile may take. The rest is the program's. Async-signal-safe. */
#ifndef CPROF_COMMON_STORE_ROOM_H
#define CPROF_COMMON_STORE_ROOM_H

#include <stdbool.h>
#include <stdint.h>

/* Both are UINT64_MAX where the file system does not say. */
struct store_room {
    uint64_t free_bytes, total_bytes;
};

struct store_room store_room_of(int fd);

/* The size that profiles may have, when they now take `own_bytes` of that file system. */
uint64_t store_room_share(struct store_room room, uint64_t own_bytes);

/* The same for counts that would otherwise be lost: all but the file system's last space. */
uint64_t store_room_most(struct store_room room, uint64_t own_bytes);

/* Whether the profile at a path may grow. Small steps are allowed without asking the kernel, and so
 * are all steps once the path leads nowhere: the capacity was the share at the start. */
bool store_room_allows(const char *path, uint64_t from_bytes, uint64_t to_bytes);

#endif
