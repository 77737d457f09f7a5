#include "cli/cmd/run/earlier.h"

#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <sys/utsname.h>
#include <unistd.h>

#include "common/store/file.h"
#include "common/store/path.h"

/* 0 for anything but a profile. */
static uint64_t run_at(const char *path)
{
    struct profile_header header;
    return store_file_peek(AT_FDCWD, path, &header) ? header.run_id : 0;
}

static void keep_at(struct earlier *earlier, const char *path)
{
    *earlier = (struct earlier){.run_id = run_at(path)};
    snprintf(earlier->path, sizeof earlier->path, "%s", path);
    snprintf(earlier->old_path, sizeof earlier->old_path, "%s.old", path);
    if (!earlier->run_id || !run_at(earlier->old_path))
        return;
    /* The name is the same each time, so that the next run clears away what a killed one left. */
    const char *name = text_basename(path);
    snprintf(earlier->spare_path, sizeof earlier->spare_path, "%.*s.cprof-spare-%08x",
             (int)(name - path), path, store_path_hash(name));
    unlink(earlier->spare_path);
    if (link(earlier->old_path, earlier->spare_path))
        *earlier->spare_path = '\0';
}

void earlier_keep(struct earlier *earlier, const struct settings *settings, const char *program,
                  int pid)
{
    struct utsname system = {0};
    uname(&system);
    struct store_names names = {
        .environment = environ, .program = program, .host = system.nodename, .pid = pid};
    rank_find(&names.rank, environ);
    TEXT_LOCAL(path, PATH_MAX);
    store_path(&path, settings->output, &names);
    keep_at(earlier, path.bytes);
}

void earlier_release(struct earlier *earlier)
{
    if (*earlier->spare_path)
        unlink(earlier->spare_path);
    *earlier->spare_path = '\0';
}

void earlier_restore(struct earlier *earlier, const char *new_path, uint64_t new_run_id)
{
    if (run_at(new_path) == new_run_id) {
        bool moved = earlier->run_id && !strcmp(new_path, earlier->path) &&
                     run_at(earlier->old_path) == earlier->run_id;
        if (!moved)
            unlink(new_path);
        else if (!rename(earlier->old_path, earlier->path) && *earlier->spare_path)
            (void)!link(earlier->spare_path, earlier->old_path);
    }
    earlier_release(earlier);
}
