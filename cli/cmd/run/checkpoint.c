#include "cli/cmd/run/checkpoint.h"

#include <fcntl.h>
#include <glob.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

#include "common/base/nanoseconds.h"
#include "common/store/live.h"
#include "common/store/staging.h"

/* However large the profile or slow the disk, writing takes at most this part of the time. */
enum { REST_FACTOR = 100, FIRST_REST_NS = 500000000, LEAST_REST_NS = 2000000000 };

void checkpoint_start(struct checkpoint *checkpoint, const struct store *store)
{
    int fd = store->is_staged ? open(store->path, O_RDWR | O_NOFOLLOW | O_CLOEXEC) : -1;
    struct profile_header header;
    if (fd >= 0 && store_read_header(fd, &header) && header.run_id == store->run_id)
        *checkpoint =
            (struct checkpoint){store, fd, nanoseconds_now(CLOCK_MONOTONIC) + FIRST_REST_NS};
    else if (fd >= 0)
        close(fd);
}

bool checkpoint_attempt(struct checkpoint *checkpoint)
{
    const struct store *store = checkpoint->store;
    uint64_t start_ns = nanoseconds_now(CLOCK_MONOTONIC);
    if (store && start_ns >= checkpoint->due_ns) {
        staging_checkpoint(checkpoint->fd, store->header, store->mapped_bytes);
        uint64_t rest_ns = REST_FACTOR * (nanoseconds_now(CLOCK_MONOTONIC) - start_ns);
        checkpoint->due_ns = start_ns + (rest_ns > LEAST_REST_NS ? rest_ns : LEAST_REST_NS);
    }
    return store;
}

/* A killed run's staging file waits for a reader, who never comes if the profile was deleted. Its
 * times do not tell when its writers ended, so the wait starts when it is first found without them:
 * an access time of 0 marks that, and the modification time dates it. */
static void expire(const char *path)
{
    enum { WAIT_S = 7 * 24 * 60 * 60 };
    int fd = open(path, O_RDONLY | O_NOFOLLOW | O_NONBLOCK | O_NOATIME | O_CLOEXEC);
    if (fd < 0)
        return;
    struct stat status;
    struct profile_header header;
    if (!fstat(fd, &status) && status.st_uid == geteuid() && store_read_header(fd, &header) &&
        header.placement == PLACED_IN_MEMORY && !flock(fd, LOCK_EX | LOCK_NB)) {
        if (status.st_atime)
            futimens(fd, (struct timespec[]){{0}, {.tv_nsec = UTIME_NOW}});
        else if (status.st_mtime + WAIT_S < time(NULL))
            unlink(path);
    }
    close(fd);
}

static void expire_orphans(void)
{
    glob_t found = {0};
    glob(STAGING_FOLDER "/cprof-????????????????", GLOB_NOSORT, NULL, &found);
    for (size_t i = 0; i < found.gl_pathc; i++)
        expire(found.gl_pathv[i]);
    globfree(&found);
}

void checkpoint_end(struct checkpoint *checkpoint)
{
    struct stat status;
    if (!checkpoint->store)
        return;
    if (!fstat(checkpoint->fd, &status) && !status.st_nlink)
        staging_remove(checkpoint->store->run_id);
    else
        store_write_out_if_last(checkpoint->fd);
    close(checkpoint->fd);
    checkpoint->store = NULL;
    expire_orphans();
}
