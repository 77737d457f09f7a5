/* Joining the profile that a ticket names, and leaving it. */
#include "common/store/store.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <unistd.h>

#include "common/base/kernel.h"
#include "common/store/file.h"
#include "common/store/handover.h"
#include "common/store/live.h"
#include "common/store/staging.h"
#include "common/store/window.h"

enum { JOIN_ATTEMPTS = 4, RUN_ID_DIGITS = 16 };

void store_ticket(const struct store *store, struct text *ticket)
{
    text_format(ticket, "%0*llx", RUN_ID_DIGITS, (unsigned long long)store->run_id);
    if (store->key)
        text_format(ticket, "+%0*llx", RUN_ID_DIGITS, (unsigned long long)store->key);
    text_format(ticket, ":%s", store->path);
}

/* What follows the digits, or "". */
static const char *read_digits(const char *ticket, uint64_t *number)
{
    *number = 0;
    for (int i = 0; i < RUN_ID_DIGITS; i++, ticket++) {
        bool letter = *ticket >= 'a' && *ticket <= 'f';
        if (!letter && (*ticket < '0' || *ticket > '9'))
            return "";
        *number = *number << 4 | (uint64_t)(letter ? *ticket - 'a' + 10 : *ticket - '0');
    }
    return ticket;
}

/* The path in a ticket, or NULL. */
static const char *read_ticket(const char *ticket, uint64_t *run_id, uint64_t *key)
{
    ticket = read_digits(ticket, run_id);
    if (*ticket == '+')
        ticket = read_digits(ticket + 1, key);
    return *ticket == ':' && strnlen(ticket + 1, PATH_MAX) < PATH_MAX ? ticket + 1 : NULL;
}

const char *store_path_in_ticket(const char *ticket)
{
    return read_ticket(ticket, &(uint64_t){0}, &(uint64_t){0}) ?: ticket;
}

/* Gives a compacted file its capacity back. Others may be doing the same, and one that finds the
 * file whole trusts committed_bytes, so that is lowered first. */
static long regrow(struct profile_header *header, long fd, uint64_t file_bytes,
                   uint64_t capacity_bytes)
{
    if (store_resource_limit(RLIMIT_FSIZE) < capacity_bytes)
        return -EFBIG;
    __atomic_store_n(&header->committed_bytes,
                     store_pages_within(file_bytes, header->committed_bytes), __ATOMIC_RELAXED);
    return KERNEL(ftruncate, fd, capacity_bytes);
}

/* A memfd never has a name. Other files take no seals, or on tmpfs have only that against seals. */
static bool is_memfd(long fd)
{
    long seals = KERNEL(fcntl, fd, F_GET_SEALS);
    return seals >= 0 && seals != F_SEAL_SEAL;
}

/* Locks a file of the run. -EAGAIN if another has taken its place meanwhile. */
static long enter(long fd, uint64_t run_id, struct profile_header *header, uint64_t *file_bytes)
{
    struct stat status;
    store_hold(fd);
    if (KERNEL(fstat, fd, &status) || (!status.st_nlink && !is_memfd(fd)))
        return -EAGAIN;
    *file_bytes = (uint64_t)status.st_size;
    bool is_ours = store_read_header(fd, header) && header->version == PROFILE_VERSION &&
                   header->run_id == run_id &&
                   !memcmp(&header->sizes, &PROFILE_SIZES, sizeof header->sizes);
    return is_ours ? 0 : -ESTALE;
}

static long map_entered(struct store *store, long fd, const struct profile_header *header,
                        uint64_t file_bytes)
{
    long result = window_open(store, fd, header->capacity_bytes, header->used_bytes);
    if (result)
        return result;
    if (header->used_bytes > store->mapped_bytes)
        result = -ENOMEM;
    else if (file_bytes < header->capacity_bytes)
        result = regrow(store->header, fd, file_bytes, header->capacity_bytes);
    if (result)
        window_close(store);
    return result;
}

/* Maps the file that the run counts in, and closes it. */
static long join_counts(struct store *store, long fd, uint64_t run_id)
{
    if (fd < 0)
        return fd;
    struct profile_header header;
    uint64_t file_bytes;
    long result = enter(fd, run_id, &header, &file_bytes);
    if (!result) {
        store->is_staged = header.placement == PLACED_IN_MEMORY;
        result = map_entered(store, fd, &header, file_bytes);
    }
    KERNEL(close, fd);
    return result;
}

static long join_staged(struct store *store, long fd, uint64_t run_id)
{
    long staging = staging_open(fd, O_RDWR);
    if (staging == -ENOENT && !staging_restore(fd))
        staging = staging_open(fd, O_RDWR);
    return join_counts(store, staging, run_id);
}

static long open_profile(const char *path)
{
    return KERNEL(openat, AT_FDCWD, path, O_RDWR | O_CLOEXEC | O_NOCTTY | O_NONBLOCK);
}

static long join_file(struct store *store, const char *path, uint64_t run_id)
{
    long fd = open_profile(path);
    if (fd == -EACCES)
        return join_counts(store, handover_ask(run_id, store->key), run_id);
    if (fd < 0)
        return fd;
    struct profile_header header;
    uint64_t file_bytes;
    long result = enter(fd, run_id, &header, &file_bytes);
    store->is_staged = !result && header.placement == PLACED_IN_MEMORY;
    if (!result)
        result = store->is_staged ? join_staged(store, fd, run_id)
                                  : map_entered(store, fd, &header, file_bytes);
    KERNEL(close, fd);
    return result;
}

int store_join(struct store *store, const char *ticket)
{
    uint64_t run_id;
    const char *path = read_ticket(ticket, &run_id, &store->key);
    if (!path)
        return -EINVAL;
    long result = -EAGAIN;
    for (int attempt = 0; result == -EAGAIN && attempt < JOIN_ATTEMPTS; attempt++)
        result = join_file(store, path, run_id);
    store->run_id = run_id;
    if (!result)
        memcpy(store->path, path, strlen(path) + 1);
    return (int)result;
}

int store_join_descriptor(struct store *store, int fd, uint64_t run_id)
{
    struct profile_header header;
    uint64_t file_bytes;
    long result = fd < 0 ? -EBADF : enter(fd, run_id, &header, &file_bytes);
    store->run_id = run_id;
    return (int)(result ?: map_entered(store, fd, &header, file_bytes));
}

bool store_is_within_reach(const struct store *store)
{
    long result = KERNEL(faccessat, AT_FDCWD, store->path, R_OK | W_OK);
    if (result == -EACCES && (result = handover_ask(store->run_id, store->key)) >= 0)
        KERNEL(close, result);
    return result >= 0;
}

/* Maps the same pages again through a descriptor that holds no lock. */
static long drop_lock(const struct store *store, long fd)
{
    long staging = staging_open(fd, O_RDWR);
    if (staging < 0)
        return staging;
    long address = KERNEL(mmap, store->header, store->mapped_bytes, PROT_READ | PROT_WRITE,
                          MAP_SHARED | MAP_FIXED, staging, 0);
    KERNEL(close, staging);
    if (kernel_failed(address))
        return address;
    window_advise(store);
    return 0;
}

int store_leave(struct store *store)
{
    if (!store->is_staged)
        return 0;
    long fd = open_profile(store->path);
    if (fd < 0)
        return (int)fd;
    window_reach_used(store);
    struct profile_header header;
    bool is_ours = store_read_header(fd, &header) && header.run_id == store->run_id;
    long result = is_ours ? drop_lock(store, fd) : -ESTALE;
    if (!result)
        result = store_write_out_if_last(fd);
    else if (result == -ENOENT) /* systemd empties a user's shared memory when they log out */
        result = header.is_behind ? staging_checkpoint(fd, store->header, store->mapped_bytes) : 0;
    KERNEL(close, fd);
    return (int)result;
}
