#include "preload/wrap/effects/spawn.h"

#include <fcntl.h>

#include "common/base/kernel.h"
#include "preload/sys/file.h"
#include "preload/thread/descriptor_turns.h"
#include "preload/wrap/call/call.h"

/* An element of the actions' array, which glibc's headers leave opaque (posix/spawn_int.h). */
struct action {
    enum { CLOSES, DUPLICATES, OPENS, CHANGES_FOLDER, CHANGES_FOLDER_BY_FD } tag;
    union {
        struct {
            int fd, new_fd;
        };
        const char *path;
        long largest[3];
    };
};

/* Whether the descriptor that `last` takes is still the parent's. */
static bool is_inherited(const struct action *first, const struct action *last)
{
    for (const struct action *at = first; at < last; at++)
        if ((at->tag == DUPLICATES && at->new_fd == last->fd) ||
            (at->tag == OPENS && at->fd == last->fd))
            return false;
    return true;
}

int spawn_open_folder(const posix_spawn_file_actions_t *actions)
{
    int folder = AT_FDCWD, flags = O_PATH | O_DIRECTORY | O_CLOEXEC;
    for (int i = 0; actions && i < actions->__used; i++) {
        const struct action *first = (const struct action *)actions->__actions, *at = first + i;
        long next;
        if (at->tag == CHANGES_FOLDER)
            next = KERNEL(openat, folder, at->path, flags);
        else if (at->tag == CHANGES_FOLDER_BY_FD)
            next = is_inherited(first, at) ? KERNEL(openat, at->fd, ".", flags) : -1;
        else
            continue;
        if (folder >= 0)
            KERNEL(close, folder);
        folder = next < 0 ? -1 : (int)next;
    }
    return folder;
}

struct pidfd {
    int fd, pid;
};

static void read_pid(void *context)
{
    struct pidfd *pidfd = context;
    TEXT_LOCAL(path, 32);
    text_format(&path, "/proc/self/fdinfo/%d", pidfd->fd);
    char facts[160];
    const char *line =
        file_read(path.bytes, facts, sizeof facts) > 0 ? strstr(facts, "\nPid:\t") : NULL;
    for (const char *digit = line ? line + strlen("\nPid:\t") : ""; *digit >= '0' && *digit <= '9';)
        pidfd->pid = pidfd->pid * 10 + (*digit++ - '0');
}

int spawn_child(const struct wrap_call *call)
{
    struct pidfd result = {.fd = *(const int *)call->arguments[0]};
    if (call->probe.op != CATALOG_pidfd_spawn && call->probe.op != CATALOG_pidfd_spawnp)
        return result.fd;
    descriptor_turn_run(read_pid, &result);
    return result.pid;
}
