/* Creating a profile. */
#include "common/store/store.h"

#include <errno.h>
#include <linux/mman.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <time.h>

#include "common/base/kernel.h"
#include "common/base/nanoseconds.h"
#include "common/base/sandbox.h"
#include "common/format/identity.h"
#include "common/store/disk.h"
#include "common/store/file.h"
#include "common/store/live.h"
#include "common/store/path.h"
#include "common/store/room.h"
#include "common/store/staging.h"
#include "common/store/tidy.h"
#include "common/store/window.h"

enum { FIRST_COMMIT_BYTES = STORE_LEAST_BYTES };

/* One write gets these pages in a third of the time that populating them takes. */
static long commit_first(long fd)
{
    static _Alignas(STORE_PAGE_BYTES) char zeros[FIRST_COMMIT_BYTES];
    KERNEL(madvise, zeros, sizeof zeros, MADV_POPULATE_READ);
    long written = KERNEL(write, fd, zeros, sizeof zeros);
    if (written < 0)
        return written;
    return written == FIRST_COMMIT_BYTES ? 0 : -ENOSPC;
}

static long map_new(struct store *store, long fd, uint64_t bytes)
{
    long result = window_open(store, fd, bytes, 0);
    if (result || fd < 0)
        return result;
    store_hold(fd);
    result = KERNEL(ftruncate, fd, store->limit_bytes);
    if (!result)
        result = commit_first(fd);
    if (result)
        window_close(store);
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

/* The fields that are needed before there is a mapping. */
static struct profile_header new_header(int pid)
{
    uint64_t now_ns = nanoseconds_from_kernel(CLOCK_REALTIME);
    return (struct profile_header){.start_realtime_ns = now_ns,
                                   .run_id = now_ns * 0x9e3779b97f4a7c15U + (uint64_t)pid,
                                   .creator_pid = pid};
}

static void fill_header(struct store *store, const struct profile_header *start,
                        const struct settings *settings, const struct store_names *names)
{
    struct profile_header *header = store->header;
    *header = *start;
    store->run_id = start->run_id;
    store->is_staged = start->placement == PLACED_IN_MEMORY;
    header->version = PROFILE_VERSION;
    identity_describe_host(header);
    header->sizes = PROFILE_SIZES;
    header->capacity_bytes = store->limit_bytes;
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

static long map_staged(struct store *store, uint64_t run_id, uint64_t bytes)
{
    long staging = staging_create(run_id, &bytes);
    if (staging < 0)
        return staging;
    long result = bytes < STORE_LEAST_BYTES ? -ENOSPC : map_new(store, staging, bytes);
    KERNEL(close, staging);
    if (result)
        staging_remove(run_id);
    return result;
}

/* Maps the draft, or a staging file for it, and notes which in `start`. */
static long map_draft(struct store *store, long fd, uint64_t bytes, struct profile_header *start,
                      struct text *problem)
{
    bytes = store_pages_within(bytes, store_room_share(store_room_of((int)fd), 0));
    if (bytes < STORE_LEAST_BYTES)
        return store_file_blame(problem, store->path, -ENOSPC);
    struct stat status;
    start->placement = store_disk_placement_of_empty(fd);
    if (start->placement != PLACED_IN_FILE && !KERNEL(fstat, fd, &status))
        start->file_inode = status.st_ino;
    bool staged = start->placement == PLACED_IN_MEMORY;
    long result = staged ? map_staged(store, start->run_id, bytes) : map_new(store, fd, bytes);
    if (result)
        store_file_blame(problem, staged ? STAGING_FOLDER : store->path, result);
    if (result && staged)
        text_format(problem, ", which the file system of %.200s calls for", store->path);
    return result;
}

static long publish(struct store *store, struct store_draft *draft, struct text *path,
                    struct text *problem)
{
    long result =
        store->is_staged ? staging_checkpoint(draft->fd, store->header, store->mapped_bytes) : 0;
    if (result)
        store_file_blame(problem, store->path, result);
    else
        result = store_file_publish(draft, path, problem);
    if (result && store->is_staged)
        staging_remove(store->header->run_id);
    if (result)
        window_close(store);
    return result;
}

static long create_file(struct store *store, const struct settings *settings, const char *output,
                        const struct store_names *names, struct text *problem)
{
    struct text path = {.bytes = store->path, .capacity = sizeof store->path};
    store_path(&path, output, names);
    uint64_t bytes =
        store_pages_within(settings->max_size_bytes, store_resource_limit(RLIMIT_FSIZE));
    if (bytes < STORE_LEAST_BYTES) {
        text_format(problem, "cannot write %s: the file size limit is too low", store->path);
        return -EFBIG;
    }
    struct store_draft draft = {.pid = names->pid};
    long result = store_file_draft(&draft, &path, !*output, problem);
    if (result)
        return result;
    struct profile_header start = new_header(names->pid);
    /* One rank of a job is enough, and a late one would remove the profiles of the first. */
    if (!*output && names->rank.rank <= 0)
        store_tidy(draft.folder);
    start.default_name = *output ? 0 : store_tidy_mark(text_basename(store->path));
    result = map_draft(store, draft.fd, bytes, &start, problem);
    if (!result) {
        fill_header(store, &start, settings, names);
        result = publish(store, &draft, &path, problem);
    }
    /* Another container may have had the same pid, and so the first name. */
    if (!result && !*output)
        store->header->default_name = store_tidy_mark(text_basename(store->path));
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
    struct profile_header start = new_header(names->pid);
    if (!result)
        fill_header(store, &start, settings, names);
    return result;
}

int store_create(struct store *store, const struct settings *settings, char *const *environment,
                 const char *program, int pid, struct text *problem)
{
    struct utsname system;
    struct store_names names = {.environment = environment, .program = program, .pid = pid};
    names.host = sandbox_host_name(&system);
    rank_find(&names.rank, environment);
    return (int)place(store, settings, &names, problem);
}

int store_move(struct store *store, int fd)
{
    struct profile_header *from = store->header;
    uint64_t from_bytes = store->mapped_bytes;
    uint64_t bytes = store_pages_within(from_bytes, store_resource_limit(RLIMIT_FSIZE));
    long result = bytes < STORE_LEAST_BYTES ? -EFBIG : map_new(store, fd, bytes);
    if (result) {
        store->header = from;
        store->mapped_bytes = store->limit_bytes = from_bytes;
        return (int)result;
    }
    memcpy(store->header, from, from->used_bytes);
    store->header->capacity_bytes = store->limit_bytes;
    KERNEL(munmap, from, from_bytes);
    return 0;
}
