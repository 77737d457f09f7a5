#include "common/store/staging.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/stat.h>

#include "common/base/kernel.h"
#include "common/base/sandbox.h"
#include "common/base/text.h"
#include "common/store/disk.h"
#include "common/store/room.h"

enum { NAME_BYTES = 64, COPY_BYTES = 1 << 30, COPY_ROUNDS = 8, LATE_CLAIM_BYTES = 1 << 20 };

static void add_name(struct text *name, uint64_t run_id)
{
    text_format(name, STAGING_FOLDER "/cprof-%016llx", (unsigned long long)run_id);
}

bool store_read_header(long fd, struct profile_header *header)
{
    memset(header, 0, sizeof *header);
    long size = KERNEL(pread64, fd, header, sizeof *header, 0);
    if (size < (long)offsetof(struct profile_header, sections) ||
        memcmp(header->magic, PROFILE_MAGIC, sizeof header->magic) != 0)
        return false;
    if (header->version == 1)
        header->sizes = PROFILE_SIZES_OF_FORMAT_1;
    if (header->sizes.header < sizeof *header)
        memset((char *)header + header->sizes.header, 0, sizeof *header - header->sizes.header);
    return true;
}

static long create(const char *name)
{
    long fd = KERNEL(openat, AT_FDCWD, name, O_RDWR | O_CREAT | O_EXCL | O_CLOEXEC, 0600);
    if (fd >= 0)
        sandbox_own_file(fd);
    return fd;
}

long staging_create(uint64_t run_id, uint64_t *capacity_bytes)
{
    TEXT_LOCAL(name, NAME_BYTES);
    add_name(&name, run_id);
    long fd = create(name.bytes);
    if (fd < 0)
        return fd;
    if (store_disk_placement_of(fd) != PLACED_IN_FILE) {
        KERNEL(close, fd);
        staging_remove(run_id);
        return -ENOTSUP;
    }
    uint64_t share = store_room_share(store_room_of((int)fd), 0);
    if (share < *capacity_bytes)
        *capacity_bytes = share;
    return fd;
}

void staging_remove(uint64_t run_id)
{
    TEXT_LOCAL(name, NAME_BYTES);
    add_name(&name, run_id);
    KERNEL(unlinkat, AT_FDCWD, name.bytes, 0);
}

/* Whether `staging` was made for this very file, and not for one that it is a copy of. */
static bool was_made_for(long staging, const struct stat *profile)
{
    struct profile_header header;
    return store_read_header(staging, &header) && header.file_inode == profile->st_ino;
}

long staging_open(long profile, int access)
{
    struct profile_header header;
    if (!store_read_header(profile, &header) || header.placement != PLACED_IN_MEMORY)
        return -ENOENT;
    TEXT_LOCAL(name, NAME_BYTES);
    add_name(&name, header.run_id);
    long fd = KERNEL(openat, AT_FDCWD, name.bytes, access | O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC);
    if (fd < 0)
        return fd;
    /* Anyone can make a file of that name. A server may give the profile another owner. */
    struct stat named, staged;
    if (!KERNEL(fstat, profile, &named) && !KERNEL(fstat, fd, &staged) && S_ISREG(staged.st_mode) &&
        (staged.st_ino != named.st_ino || staged.st_dev != named.st_dev) &&
        (staged.st_uid == named.st_uid ||
         (staged.st_uid == (uid_t)KERNEL(geteuid) && was_made_for(fd, &named))))
        return fd;
    KERNEL(close, fd);
    return -ENOENT;
}

static long write_range(long fd, const void *base, uint64_t from, uint64_t to)
{
    while (from < to) {
        uint64_t size = to - from < COPY_BYTES ? to - from : COPY_BYTES;
        long written = KERNEL(pwrite64, fd, (const char *)base + from, size, from);
        if (written <= 0 && written != -EINTR)
            return written ? written : -EIO;
        from += written > 0 ? (uint64_t)written : 0;
    }
    return 0;
}

/* A network file system sends what was written, and reports a full disk, as a descriptor closes. */
static long flush(long fd)
{
    long copy = KERNEL(fcntl, fd, F_DUPFD_CLOEXEC, 0);
    return copy < 0 ? copy : KERNEL(close, copy);
}

/* Passing the limit would raise SIGXFSZ. */
static bool may_grow_to(uint64_t bytes)
{
    struct rlimit limit;
    return !KERNEL(prlimit64, 0, RLIMIT_FSIZE, NULL, &limit) && bytes <= limit.rlim_cur;
}

/* Returns 0 if the file may have that size, or -errno. */
static long check_size(long fd, uint64_t bytes)
{
    struct stat status = {0};
    if (!may_grow_to(bytes))
        return -EFBIG;
    KERNEL(fstat, fd, &status);
    uint64_t own_bytes = (uint64_t)status.st_size;
    bool fits = bytes <= own_bytes || bytes <= store_room_most(store_room_of((int)fd), own_bytes);
    return fits ? 0 : -ENOSPC;
}

static uint64_t used_within(const struct profile_header *profile, uint64_t mapped_bytes)
{
    uint64_t used = __atomic_load_n(&profile->used_bytes, __ATOMIC_RELAXED);
    return used < mapped_bytes ? used : mapped_bytes;
}

/* Changes whenever a count does. */
static uint64_t fingerprint(const struct profile_header *profile, uint64_t mapped_bytes)
{
    const uint64_t *words = (const uint64_t *)profile;
    uint64_t sum = 0, count = used_within(profile, mapped_bytes) / sizeof *words;
    for (uint64_t i = 0; i < count; i++)
        sum = sum * 0x100000001b3U + __atomic_load_n(&words[i], __ATOMIC_RELAXED);
    return sum;
}

/* Writers may go on meanwhile, so this copies until the file holds all that it refers to. The
 * header goes last: a full disk or a kill leaves the file marked as it was. Even the last copy is
 * behind if the other threads of the exiting process have counted during it. */
static long write_profile(long fd, const struct profile_header *from, uint64_t mapped_bytes,
                          bool is_last)
{
    uint64_t before = is_last ? fingerprint(from, mapped_bytes) : 0;
    struct profile_header header = *from;
    header.used_bytes = sizeof header;
    long result = may_grow_to(sizeof header) ? 0 : -EFBIG;
    for (int round = 0; !result && round < COPY_ROUNDS; round++) {
        uint64_t used = used_within(from, mapped_bytes);
        if (used <= header.used_bytes)
            break;
        result = check_size(fd, used) ?: write_range(fd, from, header.used_bytes, used);
        header.used_bytes = used;
    }
    result = result ? result : flush(fd);
    header.is_behind = !is_last || fingerprint(from, mapped_bytes) != before;
    result = result ? result : write_range(fd, &header, 0, sizeof header);
    return result ? result : flush(fd);
}

long staging_checkpoint(long profile, const struct profile_header *staged, uint64_t mapped_bytes)
{
    return write_profile(profile, staged, mapped_bytes, false);
}

static long copy_profile(long to, long from, uint64_t *run_id)
{
    struct profile_header header;
    struct stat status;
    if (!store_read_header(from, &header) || header.sizes.header < sizeof header ||
        KERNEL(fstat, from, &status) || header.used_bytes > (uint64_t)status.st_size)
        return -ESTALE;
    /* A thread may yet claim a little, and the copy must hold whatever it refers to. */
    uint64_t bytes = header.used_bytes + LATE_CLAIM_BYTES;
    bytes = bytes < (uint64_t)status.st_size ? bytes : (uint64_t)status.st_size;
    long address = KERNEL(mmap, NULL, bytes, PROT_READ, MAP_SHARED, from, 0);
    if (kernel_failed(address))
        return address;
    long result = write_profile(to, (struct profile_header *)address, bytes, true);
    KERNEL(munmap, address, bytes);
    *run_id = header.run_id;
    return result;
}

long staging_write_out(long profile, long staging)
{
    struct profile_header header;
    struct stat named;
    uint64_t run_id = 0;
    if (!store_read_header(profile, &header) || KERNEL(fstat, profile, &named))
        return -ESTALE;
    long result = copy_profile(profile, staging, &run_id);
    if (!result && run_id == header.run_id && was_made_for(staging, &named))
        staging_remove(header.run_id);
    return result;
}

long staging_restore(long profile)
{
    struct profile_header header;
    if (!store_read_header(profile, &header) || header.is_behind)
        return -ENOENT;
    TEXT_LOCAL(name, NAME_BYTES);
    TEXT_LOCAL(draft, NAME_BYTES);
    add_name(&name, header.run_id);
    text_format(&draft, "%s.%ld", name.bytes, KERNEL(getpid));
    long fd = create(draft.bytes);
    if (fd < 0)
        return fd;
    uint64_t run_id;
    long result = store_disk_placement_of(fd) == PLACED_IN_FILE ? copy_profile(fd, profile, &run_id)
                                                                : -ENOTSUP;
    KERNEL(close, fd);
    if (!result)
        result = sandbox_rename_to_vacant(AT_FDCWD, draft.bytes, name.bytes);
    if (result)
        KERNEL(unlinkat, AT_FDCWD, draft.bytes, 0);
    header.is_behind = true;
    if (!result && may_grow_to(sizeof header))
        write_range(profile, &header, 0, sizeof header);
    return result == -EEXIST ? 0 : result;
}
