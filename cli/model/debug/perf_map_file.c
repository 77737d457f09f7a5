#include "cli/model/debug/perf_map_file.h"

#include <errno.h>
#include <fcntl.h>
#include <glob.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "common/base/nanoseconds.h"
#include "common/base/text.h"
#include "common/format/identity.h"

/* File times are coarse, and a runtime may write its map after its last traced moment. */
#define SLACK_NS 2000000000

/* The last number of a status file's NSpid line is the pid in the process's own namespace. */
static long innermost_pid(const char *folder)
{
    TEXT_LOCAL(path, 64);
    text_format(&path, "%s/status", folder);
    FILE *status = fopen(path.bytes, "re");
    if (!status)
        return 0;
    long pid = 0;
    for (char line[512]; !pid && fgets(line, sizeof line, status);) {
        if (!strncmp(line, "NSpid:\t", strlen("NSpid:\t")))
            pid = strtol(strrchr(line, '\t'), NULL, 10);
    }
    fclose(status);
    return pid;
}

static bool is_writer(const char *folder, const struct code_owner *writer)
{
    TEXT_LOCAL(path, 64);
    text_format(&path, "%s/ns/pid", folder);
    struct stat status;
    return !stat(path.bytes, &status) && status.st_ino == writer->pid_namespace &&
           innermost_pid(folder) == writer->pid;
}

/* Adds "/proc/PID/root" for a process that is in sight. */
static void add_root(struct text *path, const struct code_owner *writer)
{
    TEXT_LOCAL(pattern, 32);
    if (writer->pid_namespace == identity_pid_namespace())
        text_format(&pattern, "/proc/%d", writer->pid);
    else
        text_add(&pattern, "/proc/[0-9]*");
    glob_t found = {0};
    glob(pattern.bytes, GLOB_NOSORT, NULL, &found);
    for (size_t i = 0; i < found.gl_pathc && !path->size; i++) {
        if (is_writer(found.gl_pathv[i], writer))
            text_format(path, "%s/root", found.gl_pathv[i]);
    }
    globfree(&found);
}

static const char *why_refused(const struct code_owner *writer, const struct stat *status)
{
    uint64_t written_ns = nanoseconds_of(status->st_mtim);
    if (!S_ISREG(status->st_mode) || status->st_nlink != 1)
        return "is not a plain file";
    if (status->st_uid && status->st_uid != writer->uid && status->st_uid != geteuid())
        return "belongs to another user than the process";
    if (written_ns + SLACK_NS < writer->start_ns || written_ns - SLACK_NS > writer->end_ns)
        return "was written by another process with that pid";
    return NULL;
}

int perf_map_file_open(const struct code_owner *writer, struct stat *status, const char **refusal)
{
    TEXT_LOCAL(path, 96);
    if (writer->is_alive)
        add_root(&path, writer);
    text_format(&path, "/tmp/perf-%d.map", writer->pid);
    /* Opening a device can have effects, so look first, and again at what was opened. */
    if (lstat(path.bytes, status) || (*refusal = why_refused(writer, status)))
        return -1;
    int fd = open(path.bytes, O_RDONLY | O_NOFOLLOW | O_NONBLOCK | O_NOCTTY | O_CLOEXEC);
    if (fd < 0) {
        *refusal = errno == EACCES ? "may not be read by this user" : "cannot be opened";
        return -1;
    }
    if (!fstat(fd, status) && !(*refusal = why_refused(writer, status)))
        return fd;
    close(fd);
    return -1;
}
