#include "cli/cmd/run/checkpoint.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

#include "common/nanoseconds.h"
#include "common/store_live.h"
#include "common/store_staging.h"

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
}
