#include "common/store/tidy.h"

#include <dirent.h>
#include <fcntl.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>

#include "common/base/kernel.h"
#include "common/base/nanoseconds.h"
#include "common/base/pool.h"
#include "common/store/file.h"
#include "common/store/path.h"
#include "common/store/room.h"

enum {
    MOST_FILES = 200,
    MOST_BYTES = 1 << 30,
    ALWAYS_KEPT = 5, /* the newest, however large: the next commands may be about them */
    RUNS_BETWEEN_SWEEPS = 50,
    GROWTH_PART = 4,         /* losing this part of the byte limit brings the next sweep forward */
    LISTING_BYTES = 4 << 20, /* for 100,000 names; any others wait for the next sweep */
    SCRATCH_BYTES = 4 * LISTING_BYTES,
    BLOCK_BYTES = 512,
};

/* The contents of a hidden file. Runs race for it, which at worst moves a sweep a little. */
struct schedule {
    uint64_t runs_left;
    uint64_t least_free_bytes;
};

struct file {
    const char *name;
    uint64_t changed_ns, bytes;
};

uint32_t store_tidy_mark(const char *name)
{
    /* When a pid comes round again, the earlier profile gets .old after its name. */
    const char *last_dot = strrchr(name, '.');
    size_t size = last_dot && !strcmp(last_dot, ".old") ? (size_t)(last_dot - name) : strlen(name);
    TEXT_LOCAL(stem, NAME_MAX + 1);
    text_append(&stem, name, size);
    return store_path_hash(stem.bytes) | 1;
}

static void *no_more(struct pool *pool, size_t size)
{
    (void)pool;
    (void)size;
    return NULL;
}

static size_t read_listing(int folder, char *listing)
{
    size_t size = 0;
    for (long got; (got = KERNEL(getdents64, folder, listing + size, LISTING_BYTES - size)) > 0;)
        size += (size_t)got;
    return size;
}

/* Returns the bytes that the files take. */
static uint64_t list_files(int folder, struct pool *pool, struct list *files)
{
    char *listing = pool_take(pool, LISTING_BYTES);
    size_t size = read_listing(folder, listing);
    uint64_t total_bytes = 0;
    for (size_t at = 0; at < size;) {
        const struct dirent64 *entry = (const struct dirent64 *)(listing + at);
        at += entry->d_reclen;
        struct stat status;
        if (KERNEL(newfstatat, folder, entry->d_name, &status, AT_SYMLINK_NOFOLLOW) ||
            !S_ISREG(status.st_mode))
            continue;
        struct file *file = list_add_new(files, pool, sizeof *file);
        if (!file)
            break;
        *file = (struct file){entry->d_name, nanoseconds_of(status.st_mtim),
                              (uint64_t)status.st_blocks * BLOCK_BYTES};
        total_bytes += file->bytes;
    }
    return total_bytes;
}

static bool is_newer(const void *a, const void *b, const void *context)
{
    (void)context;
    return ((const struct file *)a)->changed_ns > ((const struct file *)b)->changed_ns;
}

static void discard(int folder, const char *name)
{
    struct profile_header header;
    if (store_file_peek(folder, name, &header) && header.default_name == store_tidy_mark(name))
        store_file_remove_finished(folder, name);
}

/* Returns the limit on the folder's bytes. */
static uint64_t sweep(int folder, struct pool *pool, struct store_room room)
{
    struct list files = {0};
    uint64_t limit = store_room_share(room, list_files(folder, pool, &files));
    limit = limit < MOST_BYTES ? limit : MOST_BYTES;
    list_sort(&files, pool, is_newer, NULL);
    if (pool->exhausted)
        return limit;
    uint64_t kept = 0, kept_bytes = 0;
    LIST_EACH (const struct file, file, &files) {
        bool fits = kept < MOST_FILES && kept_bytes + file->bytes <= limit;
        if (!fits && kept >= ALWAYS_KEPT) {
            discard(folder, file->name);
            continue;
        }
        kept++;
        kept_bytes += fits ? file->bytes : 0;
    }
    return limit;
}

/* Returns the free space at which the next sweep is due. */
static uint64_t sweep_in_scratch(int folder, struct store_room room)
{
    long scratch = KERNEL(mmap, NULL, SCRATCH_BYTES, PROT_READ | PROT_WRITE,
                          MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    if (kernel_failed(scratch))
        return 0;
    struct pool pool = {.grow = no_more, .next = (char *)scratch, .left = SCRATCH_BYTES};
    uint64_t growth = sweep(folder, &pool, room) / GROWTH_PART;
    KERNEL(munmap, scratch, SCRATCH_BYTES);
    uint64_t free_bytes = store_room_of(folder).free_bytes;
    return free_bytes > growth ? free_bytes - growth : 0;
}

void store_tidy(int folder)
{
    long fd =
        KERNEL(openat, folder, ".next-sweep", O_RDWR | O_CREAT | O_NOFOLLOW | O_CLOEXEC, 0600);
    struct schedule schedule = {0};
    KERNEL(pread64, fd, &schedule, sizeof schedule, 0);
    struct store_room room = store_room_of(folder);
    if (schedule.runs_left - 1 < RUNS_BETWEEN_SWEEPS &&
        room.free_bytes >= schedule.least_free_bytes) {
        schedule.runs_left--;
    } else {
        /* Written first, so that the runs that start meanwhile do not sweep too. */
        schedule = (struct schedule){.runs_left = RUNS_BETWEEN_SWEEPS};
        KERNEL(pwrite64, fd, &schedule, sizeof schedule, 0);
        schedule.least_free_bytes = sweep_in_scratch(folder, room);
    }
    KERNEL(pwrite64, fd, &schedule, sizeof schedule, 0);
    KERNEL(close, fd);
}
