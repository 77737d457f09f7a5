#include "cli/model/folder.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "cli/model/heap_pool.h"
#include "cli/model/launches.h"
#include "cli/term/message.h"
#include "common/store/file.h"
#include "common/store/path.h"

/* Hidden, so that a merge of the folder leaves it out. */
static const char outside_link[] = ".outside";

struct candidate {
    const char *path;
    const char *job; /* "" when it has none */
    bool readable;
    struct rank_run run;
    int32_t rank_count;
};

static bool ends_with(const char *name, const char *ending)
{
    size_t size = strlen(name), ending_size = strlen(ending);
    return size >= ending_size && !strcmp(name + size - ending_size, ending);
}

static int is_current(const struct dirent *entry)
{
    return entry->d_name[0] != '.' && entry->d_type != DT_DIR && !ends_with(entry->d_name, ".old");
}

static const char *read_job(struct names *names, int fd, profile_ref ref)
{
    char text[sizeof(struct profile_text) + sizeof((struct rank *)0)->job + 1] = "";
    if (ref && pread(fd, text, sizeof text - 1, (off_t)ref * PROFILE_REF_UNIT) < 0)
        return names_string(names, "");
    return names_string(names, text + sizeof(struct profile_text));
}

/* A file with the extension is meant as a profile, so it stays in to have its fault named. */
static bool peek(struct names *names, struct candidate *candidate)
{
    struct profile_header header;
    int fd = open(candidate->path, O_RDONLY | O_NONBLOCK | O_CLOEXEC);
    candidate->readable = fd >= 0 && pread(fd, &header, sizeof header, 0) == sizeof header &&
                          !memcmp(header.magic, PROFILE_MAGIC, sizeof header.magic);
    if (candidate->readable) {
        candidate->job = read_job(names, fd, header.job);
        candidate->run.start_ns = header.start_realtime_ns;
        if (header.start_monotonic_ns && header.end_monotonic_ns >= header.start_monotonic_ns)
            candidate->run.end_ns =
                header.start_realtime_ns + (header.end_monotonic_ns - header.start_monotonic_ns);
        candidate->run.rank = header.rank;
        candidate->rank_count = header.rank_count;
    }
    if (fd >= 0)
        close(fd);
    return candidate->readable || ends_with(candidate->path, STORE_EXTENSION);
}

/* Returns the newest readable candidate, or NULL after printing an error. `newest` is one from
 * outside the folder, or NULL. */
static const struct candidate *list_folder(struct names *names, const char *folder,
                                           const struct candidate *newest, struct list *found)
{
    struct dirent **entries;
    int count = scandir(folder, &entries, is_current, versionsort);
    if (count < 0 && errno != ENOENT) {
        message("%s: %s", folder, strerror(errno));
        return NULL;
    }
    for (int i = 0; i < count; i++) {
        struct candidate *candidate = pool_take(names->pool, sizeof *candidate);
        candidate->path = names_format(names, "%s%s%s", folder, ends_with(folder, "/") ? "" : "/",
                                       entries[i]->d_name);
        free(entries[i]);
        if (peek(names, candidate))
            list_add(found, names->pool, candidate);
        if (candidate->readable && (!newest || candidate->run.start_ns >= newest->run.start_ns))
            newest = candidate;
    }
    if (count >= 0)
        free(entries);
    if (!newest)
        message("%s: no profile here; 'cprof run -- PROGRAM' makes one", folder);
    return newest;
}

static bool is_of_job(const struct candidate *candidate, const struct candidate *newest)
{
    return candidate->run.rank >= 0 && candidate->job == newest->job &&
           candidate->rank_count == newest->rank_count;
}

/* The newest rank's profile, or NULL. Runs that are each the only rank of a job are no job. */
static const struct candidate *newest_job(const struct list *found)
{
    const struct candidate *newest = NULL;
    bool any_job = false;
    LIST_EACH (const struct candidate, candidate, found) {
        if (!candidate->readable || candidate->run.rank < 0)
            continue;
        any_job |= candidate->rank_count != 1;
        if (!newest || candidate->run.start_ns > newest->run.start_ns)
            newest = candidate;
    }
    return any_job ? newest : NULL;
}

/* The time from which the profiles of a job are those of its newest launch. */
static uint64_t launch_start_ns(struct report *report, const struct list *found,
                                const struct candidate *job)
{
    if (!job || rank_job_is_one_launch(job->job))
        return 0;
    struct list runs = {0};
    LIST_EACH (const struct candidate, candidate, found) {
        if (!candidate->readable || candidate->run.rank < 0)
            continue;
        struct candidate *old = pool_take(report->pool, sizeof *old);
        old->path = names_format(&report->names, "%s.old", candidate->path);
        if (peek(&report->names, old) && is_of_job(old, job))
            list_add(&runs, report->pool, &old->run);
        if (is_of_job(candidate, job))
            list_add(&runs, report->pool, &candidate->run);
    }
    return launches_newest_start_ns(&runs, report->pool);
}

bool folder_select(struct report *report, const char *folder, struct list *paths)
{
    struct list found = {0};
    if (!list_folder(&report->names, folder, NULL, &found))
        return false;
    const struct candidate *job = newest_job(&found);
    uint64_t start_ns = launch_start_ns(report, &found, job);
    LIST_EACH (const struct candidate, candidate, &found) {
        if (!job || !candidate->readable ||
            (is_of_job(candidate, job) && candidate->run.start_ns >= start_ns))
            list_add(paths, report->pool, candidate->path);
        else
            report_gap(report, GAP_NAME_OTHER_JOB, candidate->path,
                       "left out, as it is not from the folder's newest job", 1);
    }
    return true;
}

void folder_check_launch(struct report *report, const struct list *paths)
{
    struct list found = {0};
    LIST_EACH (const char, path, paths) {
        struct candidate *candidate = pool_take(report->pool, sizeof *candidate);
        candidate->path = path;
        if (peek(&report->names, candidate) && candidate->readable)
            list_add(&found, report->pool, candidate);
    }
    const struct candidate *job = newest_job(&found);
    uint64_t start_ns = launch_start_ns(report, &found, job);
    LIST_EACH (const struct candidate, candidate, &found) {
        if (job && is_of_job(candidate, job) && candidate->run.start_ns < start_ns)
            report_gap(report, GAP_NAME_OTHER_JOB, candidate->path,
                       "merged, though it is from an earlier job; name the folder to leave it out",
                       1);
    }
}

const char *folder_outside(const char *folder, char target[PATH_MAX])
{
    TEXT_LOCAL(link, PATH_MAX);
    text_format(&link, "%s/%s", folder, outside_link);
    return realpath(link.bytes, target);
}

char *folder_newest(const char *folder)
{
    struct pool pool = heap_pool();
    struct names names = {.pool = &pool};
    struct list found = {0};
    char target[PATH_MAX];
    struct candidate outside = {.path = folder_outside(folder, target)};
    if (outside.path)
        peek(&names, &outside);
    const struct candidate *newest =
        list_folder(&names, folder, outside.readable ? &outside : NULL, &found);
    char *path = newest ? strdup(newest->path) : NULL;
    heap_pool_free(&pool);
    return path;
}

void folder_note_outside(const char *folder, const char *path)
{
    TEXT_LOCAL(link, PATH_MAX);
    TEXT_LOCAL(problem, 2 * PATH_MAX);
    text_format(&link, "%s/%s", folder, outside_link);
    int fd = store_file_folder(link.bytes, true, &problem);
    if (fd < 0)
        return;
    /* The ranks of a job race for the link; any one of them will do. */
    unlinkat(fd, outside_link, 0);
    (void)!symlinkat(path, fd, outside_link);
    close(fd);
}
