#include "preload/thread/throttling.h"

#include <string.h>

#include "preload/profile/intern.h"
#include "preload/profile/process.h"
#include "preload/sys/arena.h"
#include "preload/sys/file.h"

enum { TEXT_BYTES = 2048, PATH_BYTES = 512 };

struct figures {
    uint64_t periods, throttled_periods, throttled_ns;
};

static const struct profile_process *watcher, *searcher;
static const char *limited_file; /* the cpu.stat of the nearest cgroup with a limit, or NULL */
static struct figures first;
static uint64_t bytes_read;

static bool read_text(const char *path, char *text)
{
    long size = file_read(path, text, TEXT_BYTES);
    bytes_read += size > 0 ? (uint64_t)size : 0;
    return size > 0;
}

/* False if the cgroup has never had a limit. The two versions differ in the unit. */
static bool read_figures(const char *path, struct figures *figures)
{
    char text[TEXT_BYTES];
    if (!read_text(path, text))
        return false;
    *figures = (struct figures){file_number_after(text, "nr_periods "),
                                file_number_after(text, "nr_throttled "),
                                file_number_after(text, "throttled_time ") +
                                    1000 * file_number_after(text, "throttled_usec ")};
    return figures->periods;
}

/* Finds the process's line, in version 1 if the controller is there. Returns its mount point. */
static const char *find_own(char *text, char **name)
{
    static const struct {
        char label[16], mount[28];
    } kinds[] = {{":cpu,cpuacct:", "/sys/fs/cgroup/cpu,cpuacct"},
                 {":cpu:", "/sys/fs/cgroup/cpu"},
                 {"0::", "/sys/fs/cgroup"}};
    for (size_t i = 0; i < sizeof kinds / sizeof *kinds; i++) {
        if ((*name = strstr(text, kinds[i].label))) {
            *name += strlen(kinds[i].label);
            (*name)[strcspn(*name, "\n")] = '\0';
            return kinds[i].mount;
        }
    }
    return NULL;
}

/* Goes up to the root of the mount, which in a container is the container's own cgroup. */
static void search(void)
{
    char text[TEXT_BYTES], *name;
    const char *mount = read_text("/proc/self/cgroup", text) ? find_own(text, &name) : NULL;
    limited_file = NULL;
    if (mount && !strcmp(name, "/"))
        *name = '\0';
    while (mount) {
        TEXT_LOCAL(path, PATH_BYTES);
        text_format(&path, "%s%s/cpu.stat", mount, name);
        if (!path.cut && read_figures(path.bytes, &first)) {
            limited_file = arena_copy(path.bytes, path.size);
            process_self->cgroup = intern_string(*name ? name : "/", STORE_DETAIL);
            return;
        }
        char *slash = strrchr(name, '/');
        if (!slash)
            return;
        *slash = '\0';
    }
}

void throttling_watch(void)
{
    watcher = process_self;
}

uint64_t throttling_read(void)
{
    struct figures now;
    bytes_read = 0;
    if (watcher == process_self && searcher != process_self) {
        searcher = process_self;
        search();
    } else if (searcher == process_self && limited_file && read_figures(limited_file, &now) &&
               now.throttled_ns >= first.throttled_ns) {
        process_self->throttled_ns = now.throttled_ns - first.throttled_ns;
        process_self->throttled_periods = now.throttled_periods - first.throttled_periods;
    }
    return bytes_read;
}
