#include "cli/output/export/destination.h"

#include <errno.h>
#include <fcntl.h>
#include <libgen.h>
#include <limits.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "cli/term/message.h"
#include "common/store/file.h"

static const char *given_path;
static char final_path[PATH_MAX];
static char draft_path[PATH_MAX + 32]; /* "" when writing straight to a stream */

static void discard_and_die(int number)
{
    unlink(draft_path);
    signal(number, SIG_DFL);
    raise(number);
}

static void discard_on_signals(void)
{
    static const int fatal[] = {SIGHUP, SIGINT, SIGQUIT, SIGTERM, SIGPIPE, SIGBUS};
    for (size_t i = 0; i < sizeof fatal / sizeof *fatal; i++)
        if (signal(fatal[i], discard_and_die) == SIG_IGN)
            signal(fatal[i], SIG_IGN);
    signal(SIGXFSZ, SIG_IGN);
}

static void discard(void)
{
    if (*draft_path)
        unlink(draft_path);
    *draft_path = '\0';
}

static FILE *fail(void)
{
    message("cannot write %s: %s", given_path, strerror(errno));
    discard();
    return NULL;
}

static bool spares_profile(const char *path)
{
    struct profile_header header;
    bool is_profile = store_file_peek(AT_FDCWD, path, &header);
    if (is_profile)
        message("%s is a profile, and was left alone; -o names the file to write", given_path);
    return !is_profile;
}

static bool may_replace(const char *path)
{
    return eaccess(path, R_OK | W_OK) ? fail() != NULL : spares_profile(path);
}

struct draft {
    int fd;
    size_t cached_bytes;
};

/* A trace can run to gigabytes. Left in the page cache it would push out the files of the program
 * under study, and finding that much memory is slower than reusing a little. */
static ssize_t write_draft(void *cookie, const char *bytes, size_t size)
{
    enum { MOST_CACHED_BYTES = 32 << 20 };
    struct draft *draft = cookie;
    for (size_t done = 0; done < size;) {
        ssize_t written = write(draft->fd, bytes + done, size - done);
        if (written < 0)
            return 0;
        done += (size_t)written;
    }
    if ((draft->cached_bytes += size) >= MOST_CACHED_BYTES) {
        draft->cached_bytes = 0;
        posix_fadvise(draft->fd, 0, 0, POSIX_FADV_DONTNEED);
    }
    return (ssize_t)size;
}

static int close_draft(void *cookie)
{
    return close(((struct draft *)cookie)->fd);
}

static FILE *open_draft(mode_t mode)
{
    char folder[PATH_MAX];
    memcpy(folder, final_path, sizeof folder);
    discard_on_signals();
    atexit(discard);
    snprintf(draft_path, sizeof draft_path, "%s/.cprof-export-XXXXXX", dirname(folder));
    int fd = mkostemp(draft_path, O_CLOEXEC);
    if (fd < 0) {
        *draft_path = '\0';
        return NULL;
    }
    fchmod(fd, mode);
    static struct draft draft;
    draft = (struct draft){.fd = fd};
    return fopencookie(&draft, "w",
                       (cookie_io_functions_t){.write = write_draft, .close = close_draft});
}

/* Opening /dev/stdout anew would lose the shell's choice between > and >>. */
static bool names_stdout(const char *path)
{
    return !strcmp(path, "-") || !strcmp(path, "/dev/stdout");
}

/* An export holds the same paths and names as its profile, so most are as private. */
static mode_t new_mode(bool is_for_others)
{
    mode_t mask = umask(0);
    umask(mask);
    return is_for_others ? 0644 & ~mask : 0600;
}

FILE *destination_open(const char *path, bool is_for_others)
{
    static char buffer[256 * 1024];
    struct stat status;
    FILE *out;
    given_path = path;
    if (names_stdout(path)) {
        out = stdout;
    } else if (stat(path, &status)) {
        snprintf(final_path, sizeof final_path, "%s", path);
        out = errno == ENOENT ? open_draft(new_mode(is_for_others)) : NULL;
    } else if (!S_ISREG(status.st_mode)) {
        out = fopen(path, "we");
    } else if (may_replace(path)) {
        out = realpath(path, final_path) ? open_draft(status.st_mode & 0777) : NULL;
    } else {
        return NULL;
    }
    if (!out)
        return fail();
    setvbuf(out, buffer, _IOFBF, sizeof buffer);
    return out;
}

bool destination_close(FILE *out, bool keep)
{
    if (out == stdout)
        return keep;
    bool written = !ferror(out);
    written &= !fclose(out);
    /* A run may have begun at this path while a long export was written. */
    keep = keep && (!*draft_path || spares_profile(final_path));
    if (keep && (!written || (*draft_path && rename(draft_path, final_path))))
        return fail();
    if (keep)
        *draft_path = '\0';
    discard();
    return keep;
}
