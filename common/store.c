#include "common/store.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/file.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/uio.h>
#include <sys/utsname.h>
#include <time.h>

#include "common/kernel.h"
#include "common/nanoseconds.h"
#include "common/store_file.h"
#include "common/store_path.h"

enum {
    FIRST_COMMIT_BYTES = 32 << 10,
    LEAST_CAPACITY_BYTES = FIRST_COMMIT_BYTES,
    ADDRESS_SPACE_SHARE = 16, /* of a limit, we leave the program all but this part */
    RUN_ID_DIGITS = 16,
};

static uint64_t limit_of(int resource)
{
    struct rlimit limit;
    return KERNEL(prlimit64, 0, resource, NULL, &limit) ? RLIM_INFINITY : limit.rlim_cur;
}

/* The whole pages within both sizes. */
static uint64_t pages_within(uint64_t a, uint64_t b)
{
    return (a < b ? a : b) & -(uint64_t)STORE_PAGE_BYTES;
}

/* Maps as much of `bytes` as there is room for, of a file or, without one, of memory. */
static long map(struct store *store, long fd, uint64_t bytes)
{
    long address = -ENOMEM;
    int flags = MAP_SHARED | (fd < 0 ? MAP_ANONYMOUS | MAP_NORESERVE : 0);
    bytes = pages_within(bytes, limit_of(RLIMIT_AS) / ADDRESS_SPACE_SHARE);
    /* EAGAIN is the limit on locked memory, after mlockall(MCL_FUTURE). */
    for (; bytes >= LEAST_CAPACITY_BYTES && (address == -ENOMEM || address == -EAGAIN);
         bytes = pages_within(bytes, bytes / 4)) {
        address = KERNEL(mmap, NULL, bytes, PROT_READ | PROT_WRITE, flags, fd, 0);
        store->mapped_bytes = bytes;
    }
    if (kernel_failed(address))
        return address;
    store->header = (struct profile_header *)address;
    store->commit_pause = 0;
    /* Reading ahead would fill the page cache with the file's holes. */
    KERNEL(madvise, address, store->mapped_bytes, fd < 0 ? MADV_DONTDUMP : MADV_RANDOM);
    return 0;
}

static void unmap(struct store *store)
{
    KERNEL(munmap, store->header, store->mapped_bytes);
    store->header = NULL;
}

/* Where a file system has no locks, readers cannot tell that a writer lives; counting still works.
 */
static void hold(long fd)
{
    while (KERNEL(flock, fd, LOCK_SH) == -EINTR) {
    }
}

/* One write gets these pages in a third of the time that populating them takes. */
static long commit_first(long fd)
{
    static const char zeros[1024];
    struct iovec pieces[FIRST_COMMIT_BYTES / sizeof zeros];
    for (size_t i = 0; i < sizeof pieces / sizeof *pieces; i++)
        pieces[i] = (struct iovec){(void *)zeros, sizeof zeros};
    long written = KERNEL(writev, fd, pieces, sizeof pieces / sizeof *pieces);
    if (written < 0)
        return written;
    return written == FIRST_COMMIT_BYTES ? 0 : -ENOSPC;
}

static long map_new(struct store *store, long fd, uint64_t bytes)
{
    long result = map(store, fd, bytes);
    if (result || fd < 0)
        return result;
    hold(fd);
    result = KERNEL(ftruncate, fd, store->mapped_bytes);
    if (!result)
        result = commit_first(fd);
    if (result)
        unmap(store);
    return result;
}

profile_ref store_first_text(struct store *store, const char *string)
{
    size_t size = strlen(string);
    profile_ref ref = store_claim(store, sizeof(struct profile_text) + size + 1, PROFILE_REF_UNIT,
                                  STORE_ESSENTIAL);
    struct profile_text *text = store_at(store, ref);
    text->size = (uint32_t)size;
    memcpy(text->bytes, string, size);
    return ref;
}

static void fill_header(struct store *store, const struct settings *settings,
                        const struct store_names *names)
{
    struct profile_header *header = store->header;
    header->version = PROFILE_VERSION;
    header->sizes = PROFILE_SIZES;
    header->start_realtime_ns = nanoseconds_from_kernel(CLOCK_REALTIME);
    header->run_id = header->start_realtime_ns * 0x9e3779b97f4a7c15U + (uint64_t)names->pid;
    header->capacity_bytes = store->mapped_bytes;
    header->used_bytes = sizeof *header;
    header->committed_bytes = FIRST_COMMIT_BYTES;
    header->paused = settings->paused;
    header->timing = settings->timing;
    header->rank = names->rank.rank;
    header->rank_count = names->rank.count;
    header->host = store_first_text(store, names->host);
    header->job = *names->rank.job ? store_first_text(store, names->rank.job) : 0;
    memcpy(header->magic, PROFILE_MAGIC, sizeof header->magic);
}

static long create_file(struct store *store, const struct settings *settings, const char *output,
                        const struct store_names *names, struct text *problem)
{
    struct text path = {.bytes = store->path, .capacity = sizeof store->path};
    store_path(&path, output, names);
    uint64_t bytes = pages_within(settings->max_size_bytes, limit_of(RLIMIT_FSIZE));
    if (bytes < LEAST_CAPACITY_BYTES) {
        text_format(problem, "cannot write %s: the file size limit is too low", store->path);
        return -EFBIG;
    }
    struct store_draft draft = {.pid = names->pid};
    long result = store_file_draft(&draft, &path, !*output, problem);
    if (result)
        return result;
    if ((result = map_new(store, draft.fd, bytes))) {
        store_file_blame(problem, store->path, result);
    } else {
        fill_header(store, settings, names);
        if ((result = store_file_publish(&draft, &path, problem)))
            unmap(store);
    }
    store_file_close(&draft);
    return result;
}

static long place(struct store *store, const struct settings *settings,
                  const struct store_names *names, struct text *problem)
{
    long result = -ENOENT;
    if (strcmp(settings->output, "/dev/null") != 0) {
        result = create_file(store, settings, settings->output, names, problem);
        if (result && *settings->output) {
            TEXT_LOCAL(unsaid, 8);
            result = create_file(store, settings, "", names, &unsaid);
        }
    }
    if (!result) {
        if (problem->size)
            text_format(problem, "; the profile is %s", store->path);
        return 0;
    }
    store->path[0] = '\0';
    text_add(problem, problem->size ? "; no profile is kept" : "");
    result = map_new(store, -1, settings->max_size_bytes);
    if (!result)
        fill_header(store, settings, names);
    return result;
}

int store_create(struct store *store, const struct settings *settings, char *const *environment,
                 const char *program, int pid, struct text *problem)
{
    struct utsname system;
    struct store_names names = {.environment = environment, .program = program, .pid = pid};
    names.host = KERNEL(uname, &system) ? "" : system.nodename;
    rank_find(&names.rank, environment);
    return (int)place(store, settings, &names, problem);
}

int store_move(struct store *store, int fd)
{
    struct profile_header *from = store->header;
    uint64_t from_bytes = store->mapped_bytes;
    uint64_t bytes = pages_within(from_bytes, limit_of(RLIMIT_FSIZE));
    long result = bytes < LEAST_CAPACITY_BYTES ? -EFBIG : map_new(store, fd, bytes);
    if (result) {
        store->header = from;
        store->mapped_bytes = from_bytes;
        return (int)result;
    }
    memcpy(store->header, from, from->used_bytes);
    store->header->capacity_bytes = store->mapped_bytes;
    KERNEL(munmap, from, from_bytes);
    return 0;
}

void store_ticket(const struct store *store, struct text *ticket)
{
    text_format(ticket, "%0*llx:%s", RUN_ID_DIGITS, (unsigned long long)store->header->run_id,
                store->path);
}

/* The path in a ticket, or NULL. */
static const char *read_ticket(const char *ticket, uint64_t *run_id)
{
    *run_id = 0;
    for (int i = 0; i < RUN_ID_DIGITS; i++, ticket++) {
        bool letter = *ticket >= 'a' && *ticket <= 'f';
        if (!letter && (*ticket < '0' || *ticket > '9'))
            return NULL;
        *run_id = *run_id << 4 | (uint64_t)(letter ? *ticket - 'a' + 10 : *ticket - '0');
    }
    return *ticket == ':' && strnlen(ticket + 1, PATH_MAX) < PATH_MAX ? ticket + 1 : NULL;
}

/* Undoes a trim. Others may be doing the same, and one that finds the file whole trusts
 * committed_bytes, so that is lowered first. */
static long regrow(struct profile_header *header, long fd, uint64_t file_bytes)
{
    if (limit_of(RLIMIT_FSIZE) < header->capacity_bytes)
        return -EFBIG;
    __atomic_store_n(&header->committed_bytes, pages_within(file_bytes, header->committed_bytes),
                     __ATOMIC_RELAXED);
    return KERNEL(ftruncate, fd, header->capacity_bytes);
}

static long map_existing(struct store *store, long fd, uint64_t run_id)
{
    struct profile_header header;
    hold(fd);
    long file_bytes = KERNEL(lseek, fd, 0, SEEK_END);
    if (KERNEL(pread64, fd, &header, sizeof header, 0) != sizeof header ||
        memcmp(header.magic, PROFILE_MAGIC, sizeof header.magic) != 0 ||
        header.version != PROFILE_VERSION || header.run_id != run_id ||
        memcmp(&header.sizes, &PROFILE_SIZES, sizeof header.sizes) != 0)
        return -ESTALE;
    long result = map(store, fd, header.capacity_bytes);
    if (result)
        return result;
    if (header.used_bytes > store->mapped_bytes)
        result = -ENOMEM;
    else if ((uint64_t)file_bytes < header.capacity_bytes)
        result = regrow(store->header, fd, (uint64_t)file_bytes);
    if (result)
        unmap(store);
    return result;
}

int store_join(struct store *store, const char *ticket)
{
    uint64_t run_id;
    const char *path = read_ticket(ticket, &run_id);
    if (!path)
        return -EINVAL;
    long fd = KERNEL(openat, AT_FDCWD, path, O_RDWR | O_CLOEXEC | O_NOCTTY | O_NONBLOCK);
    if (fd < 0)
        return (int)fd;
    long result = map_existing(store, fd, run_id);
    KERNEL(close, fd);
    if (!result)
        memcpy(store->path, path, strlen(path) + 1);
    return (int)result;
}
