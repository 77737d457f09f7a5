#include "cli/model/profile_file.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

#include "cli/model/annex/view.h"
#include "cli/model/compact.h"
#include "cli/model/heap_pool.h"
#include "common/base/nanoseconds.h"
#include "common/format/identity.h"
#include "common/store/live.h"
#include "common/store/staging.h"

int profile_file_open_counts(const char *path, int access)
{
    int fd = open(path, access | O_NONBLOCK | O_CLOEXEC);
    int staging = fd < 0 ? -ENOENT : (int)staging_open(fd, access);
    if (staging < 0)
        return fd;
    close(fd);
    return staging;
}

void profile_file_set_now(struct reader *reader)
{
    const struct profile_header *header = reader->header;
    /* Format 1 does not say whose clock it read, and a run that nothing has joined has none. */
    bool by_date = !header->epoch_ns || !header->start_monotonic_ns;
    uint64_t start_ns = by_date ? header->start_realtime_ns : header->start_monotonic_ns;
    uint64_t now_ns = by_date ? nanoseconds_from_kernel(CLOCK_REALTIME) : identity_now_ns(header);
    reader->now_ns = now_ns > start_ns ? now_ns - start_ns : 0;
}

/* Mapped pages count as the command's memory, and a timeline may have gigabytes of them. */
static void release(const void *start, size_t size)
{
    uintptr_t page = (uintptr_t)getpagesize(), first = (uintptr_t)start & -page;
    if (size >= page)
        madvise((void *)first, (uintptr_t)start + size - first, MADV_DONTNEED);
}

static bool refuse(struct profile_file *file, const char *problem)
{
    snprintf(file->problem, sizeof file->problem, "%s", problem);
    return false;
}

static bool map_file(struct profile_file *file, int fd)
{
    struct stat status;
    if (fstat(fd, &status))
        return refuse(file, strerror(errno));
    if (!S_ISREG(status.st_mode))
        return refuse(file, "not a regular file, so not a cprof profile");
    file->reader.live = store_may_have_writer(fd);
    if (!status.st_size)
        return true;
    void *mapping = mmap(NULL, (size_t)status.st_size, PROT_READ, MAP_SHARED, fd, 0);
    if (mapping == MAP_FAILED)
        return refuse(file, strerror(errno));
    file->reader.bytes = mapping;
    file->reader.mapped_bytes = (size_t)status.st_size;
    return true;
}

static bool check_header(struct profile_file *file)
{
    switch (reader_open(&file->reader)) {
    case READER_EMPTY:
        return refuse(file, "empty, so not a cprof profile");
    case READER_FOREIGN:
        return refuse(file, "not a cprof profile");
    case READER_NO_HEADER:
        return refuse(file, "truncated: not even the profile's header is whole");
    case READER_NEWER:
        snprintf(file->problem, sizeof file->problem,
                 "written by a newer cprof (format %u); upgrade to read it",
                 file->reader.header->version);
        return false;
    default:
        return true;
    }
}

bool profile_file_open(struct profile_file *file, const char *path)
{
    *file =
        (struct profile_file){{.pool = &file->scratch, .release = release}, .scratch = heap_pool()};
    int fd = profile_file_open_counts(path, O_RDONLY);
    if (fd < 0)
        return refuse(file, strerror(errno));
    bool mapped = map_file(file, fd);
    close(fd);
    if (!mapped || !check_header(file))
        return false;
    profile_file_set_now(&file->reader);
    annex_read_all(&file->reader);
    return true;
}

void profile_file_close(struct profile_file *file)
{
    annex_close(file->reader.next_annex);
    if (file->reader.bytes)
        munmap((void *)file->reader.bytes, file->reader.mapped_bytes);
    heap_pool_free(&file->scratch);
}

void profile_file_compact(const struct profile_file *file, const char *path)
{
    const struct reader *reader = &file->reader;
    if (reader->live || reader->expects_writer || reader->faults ||
        reader->mapped_bytes != reader->header->capacity_bytes ||
        reader->size < sizeof *reader->header || reader->size > reader->header->committed_bytes)
        return;
    int fd = open(path, O_RDWR | O_NONBLOCK | O_CLOEXEC);
    if (fd < 0)
        return;
    struct profile_header header;
    if (store_read_header(fd, &header) && header.run_id == reader->header->run_id &&
        store_lock_if_finished(fd))
        compact_profile(fd, path);
    close(fd);
}
