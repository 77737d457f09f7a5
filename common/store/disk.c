#include "common/store/disk.h"

#include <linux/fs.h>
#include <linux/magic.h>

#include "common/base/kernel.h"

/* An overlay reports the figures of its upper layer. Of the file systems that it can have there,
 * btrfs states no number of inodes, and ZFS has records longer than any page. */
static bool layer_copies_on_write(const struct statfs *disk)
{
    enum { LARGEST_PAGE_BYTES = 64 << 10 };
    return !disk->f_files || disk->f_bsize > LARGEST_PAGE_BYTES;
}

/* A store to a mapped page that the file system cannot back raises SIGBUS. So only those are
 * trusted that rewrite a block where it lies, and never share it with a copy or a snapshot. */
enum profile_placement store_disk_placement(const struct statfs *disk)
{
    switch (disk->f_type) {
    case EXT4_SUPER_MAGIC:
    case TMPFS_MAGIC:
    case RAMFS_MAGIC:
        return PLACED_IN_FILE;
    case OVERLAYFS_SUPER_MAGIC:
        return layer_copies_on_write(disk) ? PLACED_IN_MEMORY : PLACED_IN_LAYER;
    default:
        return PLACED_IN_MEMORY;
    }
}

enum profile_placement store_disk_placement_of(long fd)
{
    struct statfs disk;
    return KERNEL(fstatfs, fd, &disk) ? PLACED_IN_MEMORY : store_disk_placement(&disk);
}

/* XFS has figures like ext4's, but an overlay passes on a request to share blocks. */
enum profile_placement store_disk_placement_of_empty(long fd)
{
    enum profile_placement placement = store_disk_placement_of(fd);
    bool shares_blocks = placement == PLACED_IN_LAYER && !KERNEL(ioctl, fd, FICLONE, fd);
    return shares_blocks ? PLACED_IN_MEMORY : placement;
}
