#include "preload/wrap/descriptors.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <string.h>
#include <sys/stat.h>

#include "common/kernel.h"
#include "common/text.h"
#include "preload/core/lane.h"
#include "preload/core/probe.h"
#include "preload/core/runtime.h"
#include "preload/sys/arena.h"
#include "preload/sys/side_stack.h"
#include "preload/wrap/sockets.h"

enum { FIRST_ENTRIES = 64, CHUNK_ENTRIES = 1024, CHUNKS = 4096 };

static file_name working_directory, first_entries[FIRST_ENTRIES];
static file_name **chunks;
static unsigned end; /* no descriptor from here up has ever had a name */

/* A vfork child has descriptors of its own, but its parent's memory. */
static bool table_is_ours(void)
{
    return !lane_locals.own || !lane_locals.own->borrowed;
}

static file_name *entry_for(int descriptor, bool make)
{
    unsigned index = (unsigned)descriptor;
    if (UNLIKELY(!table_is_ours()))
        return NULL;
    if (LIKELY(index < FIRST_ENTRIES))
        return &first_entries[index];
    if (index >= CHUNKS * CHUNK_ENTRIES)
        return descriptor == AT_FDCWD ? &working_directory : NULL;
    file_name **all = make ? arena_once(&chunks, CHUNKS * sizeof *all) : arena_peek(&chunks);
    if (!all)
        return NULL;
    file_name **slot = &all[index / CHUNK_ENTRIES];
    file_name *chunk = make ? arena_once(slot, CHUNK_ENTRIES * sizeof *chunk) : arena_peek(slot);
    return chunk ? &chunk[index % CHUNK_ENTRIES] : NULL;
}

file_name descriptors_peek(int descriptor)
{
    const file_name *entry = entry_for(descriptor, false);
    return entry ? __atomic_load_n(entry, __ATOMIC_RELAXED) : 0;
}

void descriptors_set(int descriptor, file_name name)
{
    file_name *entry = entry_for(descriptor, name != 0);
    if (!entry)
        return;
    __atomic_store_n(entry, name, __ATOMIC_RELAXED);
    unsigned seen = __atomic_load_n(&end, __ATOMIC_RELAXED);
    while (descriptor >= (int)seen &&
           !__atomic_compare_exchange_n(&end, &seen, descriptor + 1, true, __ATOMIC_RELAXED,
                                        __ATOMIC_RELAXED)) {
    }
}

void descriptors_forget_range(unsigned first, unsigned last)
{
    for (unsigned descriptor = first; descriptor <= last && descriptor < end; descriptor++)
        descriptors_set((int)descriptor, 0);
}

static const char *text_of(file_name name)
{
    return name_ref(name) > PROBE_FOLDED ? runtime_text(name_ref(name)) : "";
}

void descriptors_copy(int from, int to)
{
    /* A socket's name can change through either descriptor, so the copy's is looked up afresh. */
    file_name name = descriptors_peek(from);
    descriptors_set(to, text_of(name)[0] == '/' ? name : 0);
}

void descriptors_forget_path(file_name path)
{
    size_t size = strlen(text_of(path));
    for (int descriptor = 0; descriptor < (int)end; descriptor++) {
        file_name name = descriptors_peek(descriptor);
        if (name == path ||
            (size && !strncmp(text_of(name), text_of(path), size) && text_of(name)[size] == '/'))
            descriptors_set(descriptor, 0);
    }
}

/* Returns 0 if there is no answer. */
static file_name read_link(int descriptor, bool heavy)
{
    static const char deleted[] = " (deleted)";
    char path[PATH_MAX];
    long size;
    if (descriptor == AT_FDCWD) {
        size = KERNEL(getcwd, path, sizeof path) - 1;
    } else {
        TEXT_LOCAL(link, 40);
        text_format(&link, "/proc/thread-self/fd/%d", descriptor);
        size = KERNEL(readlinkat, AT_FDCWD, link.bytes, path, sizeof path);
    }
    if (size <= 0 || (size_t)size >= sizeof path)
        return 0;
    long kept = size - (long)strlen(deleted);
    if (kept > 0 && !memcmp(path + kept, deleted, strlen(deleted)))
        size = kept;
    if (!strncmp(path, "pipe:[", 6))
        size = 4;
    return name_of_text(path, (size_t)size, heavy);
}

static file_name ask_kernel(int descriptor, bool heavy)
{
    static dev_t pipe_device;
    struct stat status = {0};
    if (descriptor != AT_FDCWD && KERNEL(fstat, descriptor, &status) == -EBADF)
        return 0;
    if (S_ISSOCK(status.st_mode))
        return sockets_name(descriptor, heavy);
    /* All unnamed pipes are on one device, so procfs is asked about the first alone. */
    if (S_ISFIFO(status.st_mode) && status.st_dev == pipe_device)
        return name_of_text("pipe", 4, true);
    file_name name = read_link(descriptor, heavy);
    if (S_ISFIFO(status.st_mode) && (!name || name == name_of_text("pipe", 4, true))) {
        pipe_device = status.st_dev;
        return name_of_text("pipe", 4, true);
    }
    if (name || descriptor == AT_FDCWD)
        return name;
    TEXT_LOCAL(number, 16);
    text_format(&number, "fd:%d", descriptor);
    return name_of_text(number.bytes, number.size, heavy);
}

file_name descriptors_resolve(int descriptor, bool heavy)
{
    file_name name = descriptor >= 0 || descriptor == AT_FDCWD
                         ? ON_SIDE_STACK(ask_kernel, descriptor, heavy)
                         : 0;
    descriptors_set(descriptor, name);
    return name;
}

file_name descriptors_name(int descriptor)
{
    file_name name = descriptors_peek(descriptor);
    if (LIKELY(name_ref(name) > PROBE_FOLDED))
        return name;
    if (name && (runtime_space_is_short() || !name_is_earned(name_hash(name))))
        return name;
    return descriptors_resolve(descriptor, name != 0);
}
