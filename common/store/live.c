/* Writers hold a shared flock through their mapping. That it is held proves a writer, but that it
 * is free proves nothing: no lock is held between an exec and the new program's joining, and on
 * overlayfs it ends as the descriptor is closed. So the profile's own lists are consulted too. */
#include "common/store/live.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/file.h>
#include <sys/stat.h>

#include "common/base/kernel.h"
#include "common/base/nanoseconds.h"
#include "common/format/attach.h"
#include "common/format/identity.h"
#include "common/store/disk.h"
#include "common/store/staging.h"

enum { LOCK_ATTEMPTS = 4, LOCK_PAUSE_NS = 100000, EXEC_NS = 1000000000 };

enum lock_answer { LOCK_IS_OURS, LOCK_OF_WRITERS, LOCK_OF_A_READER, LOCK_UNAVAILABLE };

/* Another who asks the same holds the lock too, mostly for a moment. */
static enum lock_answer take_lock(long fd)
{
    for (int attempt = 0; attempt < LOCK_ATTEMPTS; attempt++) {
        if (attempt)
            nanoseconds_sleep(LOCK_PAUSE_NS << attempt);
        long result = KERNEL(flock, fd, LOCK_EX | LOCK_NB);
        if (result != -EWOULDBLOCK)
            return result ? LOCK_UNAVAILABLE : LOCK_IS_OURS;
    }
    if (KERNEL(flock, fd, LOCK_SH | LOCK_NB))
        return LOCK_OF_A_READER;
    KERNEL(flock, fd, LOCK_UN);
    return LOCK_OF_WRITERS;
}

/* Reads an object of which the file has `stored` bytes. Its file may be cut short at any time, so
 * it is not mapped. */
static bool read_object(long fd, profile_ref ref, void *object, size_t size, size_t stored)
{
    memset(object, 0, size);
    size = stored < size ? stored : size;
    return ref && KERNEL(pread64, fd, object, size, (uint64_t)ref * PROFILE_REF_UNIT) == (long)size;
}

/* `least` is the presence that counts. */
static bool has_process(long fd, const struct profile_header *header, enum presence least)
{
    struct profile_process process;
    uint64_t left = header->used_bytes / sizeof process;
    for (profile_ref ref = header->processes;
         left-- && read_object(fd, ref, &process, sizeof process, header->sizes.process);
         ref = process.next)
        if (process.state != PROCESS_EXITED && !attach_has_left(&process) &&
            identity_presence(header, identity_of_process(&process)) >= least)
            return true;
    return false;
}

bool store_has_any_of(long fd, const int32_t *pids, size_t count)
{
    struct profile_header header;
    struct profile_process process;
    struct stat status;
    if (!store_read_header(fd, &header) || KERNEL(fstat, fd, &status))
        return false;
    uint64_t left = (uint64_t)status.st_size / sizeof process;
    for (profile_ref ref = header.processes;
         left-- && read_object(fd, ref, &process, sizeof process, header.sizes.process);
         ref = process.next)
        for (size_t i = 0; i < count; i++)
            if (process.pid == pids[i] && process.pid_namespace == header.pid_namespace &&
                identity_presence(&header, identity_of_process(&process)) == PRESENCE_ALIVE)
                return true;
    return false;
}

/* Whether the last thing that happened, and only just now, was the start of a program. */
static bool has_program_on_its_way(long fd, const struct profile_header *header)
{
    struct profile_launch launch;
    if (header->launches < header->processes ||
        !read_object(fd, header->launches, &launch, sizeof launch, header->sizes.launch) ||
        launch.state != LAUNCH_STARTED || launch.ticks < header->start_ticks)
        return false;
    unsigned __int128 ticks = launch.ticks - header->start_ticks;
    uint64_t launch_ns =
        header->start_realtime_ns + (uint64_t)(ticks * header->ns_per_tick_q32 >> 32);
    return nanoseconds_from_kernel(CLOCK_REALTIME) < launch_ns + EXEC_NS &&
           identity_presence(header, identity_of_launch(header, &launch)) == PRESENCE_ALIVE;
}

bool store_awaits_program(long fd)
{
    struct profile_header header;
    return store_read_header(fd, &header) && has_program_on_its_way(fd, &header);
}

static bool first_process_may_live(const struct profile_header *header)
{
    struct identity first = {header->creator_pid, header->pid_namespace, header->start_ticks};
    return !header->end_monotonic_ns && identity_presence(header, first) != PRESENCE_GONE;
}

/* An overlay is local to one machine, so no writer has outlived a boot. */
static bool layer_has_writer(long fd, const struct profile_header *header)
{
    uint64_t boot = identity_boot();
    if (boot && header->boot && boot != header->boot)
        return false;
    return (!header->processes && first_process_may_live(header)) ||
           has_process(fd, header, PRESENCE_DOUBTFUL);
}

/* For a profile whose lock no writer holds. */
static bool has_unlocked_writer(long fd, enum lock_answer lock)
{
    struct profile_header header;
    struct stat status;
    if (!store_read_header(fd, &header) || KERNEL(fstat, fd, &status))
        return false;
    bool is_original = header.file_inode == status.st_ino;
    /* Its staging file is on another machine or in another container, or is lost. */
    if (header.is_behind)
        return is_original && first_process_may_live(&header);
    /* Writers map all of the capacity. */
    if ((uint64_t)status.st_size < header.capacity_bytes)
        return false;
    if (has_program_on_its_way(fd, &header))
        return true;
    if (header.placement == PLACED_IN_LAYER)
        return is_original && layer_has_writer(fd, &header);
    /* Through an overlay or a server, the writers' lock is not to be seen. */
    return (lock == LOCK_UNAVAILABLE || store_disk_placement_of(fd) != PLACED_IN_FILE) &&
           has_process(fd, &header, PRESENCE_ALIVE);
}

static bool has_writer(long fd, bool keeps_lock)
{
    enum lock_answer lock = take_lock(fd);
    bool live = lock == LOCK_OF_WRITERS || (lock == LOCK_OF_A_READER && keeps_lock) ||
                has_unlocked_writer(fd, lock);
    if (lock == LOCK_IS_OURS && (live || !keeps_lock))
        KERNEL(flock, fd, LOCK_UN);
    return live;
}

void store_hold(long fd)
{
    while (KERNEL(flock, fd, LOCK_SH) == -EINTR) {
    }
}

bool store_may_have_writer(long fd)
{
    long staging = staging_open(fd, O_RDONLY);
    if (staging < 0)
        return staging != -ENOENT || has_writer(fd, false);
    bool live = has_writer(staging, false);
    KERNEL(close, staging);
    return live;
}

bool store_lock_if_finished(long fd)
{
    long staging = staging_open(fd, O_RDONLY);
    if (staging < 0)
        return staging == -ENOENT && !has_writer(fd, true);
    enum lock_answer lock = take_lock(fd);
    bool finished =
        (lock == LOCK_IS_OURS || lock == LOCK_UNAVAILABLE) && !has_writer(staging, true);
    if (finished)
        staging_write_out(fd, staging);
    else
        KERNEL(flock, fd, LOCK_UN);
    KERNEL(close, staging);
    return finished;
}

/* A program that is yet to join need not be waited for, as it restores the staging file. */
long store_write_out_if_last(long fd)
{
    long staging = staging_open(fd, O_RDONLY);
    if (staging < 0)
        return staging == -ENOENT ? 0 : staging;
    long result = KERNEL(flock, staging, LOCK_EX | LOCK_NB) ? 0 : staging_write_out(fd, staging);
    KERNEL(close, staging);
    return result;
}
