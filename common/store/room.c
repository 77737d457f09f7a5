#include "common/store/room.h"

#include <sys/statfs.h>

#include "common/base/kernel.h"

enum {
    SHARE = 4, /* of the space that would be free without it, a profile takes this part */
    /* Many profiles with a share each would still come close to the end, so this much stays free:
     * a part of a small file system, and a fixed amount of a large one. */
    UNTOUCHED_PART = 16,
    MOST_UNTOUCHED_BYTES = 512 << 10,
    BYTES_BETWEEN_CHECKS = 64 << 10,
};

static struct store_room room_from(long result, const struct statfs *status)
{
    /* ramfs, a tmpfs without a limit and some FUSE file systems have no size. */
    if (result || !status->f_blocks)
        return (struct store_room){UINT64_MAX, UINT64_MAX};
    uint64_t unit = (uint64_t)(status->f_frsize ? status->f_frsize : status->f_bsize);
    return (struct store_room){status->f_bavail * unit, status->f_blocks * unit};
}

struct store_room store_room_of(int fd)
{
    struct statfs status = {0};
    return room_from(KERNEL(fstatfs, fd, &status), &status);
}

uint64_t store_room_most(struct store_room room, uint64_t own_bytes)
{
    if (room.free_bytes == UINT64_MAX)
        return UINT64_MAX;
    uint64_t untouched = room.total_bytes / UNTOUCHED_PART;
    if (untouched > MOST_UNTOUCHED_BYTES)
        untouched = MOST_UNTOUCHED_BYTES;
    uint64_t without = room.free_bytes + own_bytes;
    return without > untouched ? without - untouched : 0;
}

uint64_t store_room_share(struct store_room room, uint64_t own_bytes)
{
    if (room.free_bytes == UINT64_MAX)
        return UINT64_MAX;
    uint64_t share = (room.free_bytes + own_bytes) / SHARE, most = store_room_most(room, own_bytes);
    return share < most ? share : most;
}

bool store_room_allows(const char *path, uint64_t from_bytes, uint64_t to_bytes)
{
    if (!*path || from_bytes / BYTES_BETWEEN_CHECKS == to_bytes / BYTES_BETWEEN_CHECKS)
        return true;
    /* This is the deepest point of a traced call, whose stack may be small. */
    static __thread __attribute__((tls_model("initial-exec"))) struct statfs status;
    struct store_room room = room_from(KERNEL(statfs, path, &status), &status);
    return to_bytes <= store_room_share(room, from_bytes);
}
