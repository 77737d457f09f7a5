#include "common/store/file.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <string.h>
#include <sys/stat.h>

#include "common/base/kernel.h"
#include "common/base/sandbox.h"
#include "common/store/live.h"
#include "common/store/path.h"

enum { NAME_ATTEMPTS = 64 };

/* What is at a name. */
enum occupant { VACANT, FINISHED_PROFILE, LIVE_PROFILE, OTHER_FILE, OTHER_OLD_FILE, SPECIAL_FILE };

/* Others may be making the same folders, so only the open that follows tells of success. */
static long make_folders(char *folder, bool private_folder)
{
    long cause = -ENOENT;
    for (char *end = folder + 1;; end++) {
        char kept = *end;
        if (kept && kept != '/')
            continue;
        *end = '\0';
        bool is_private = !kept && private_folder;
        long made = KERNEL(mkdirat, AT_FDCWD, folder, is_private ? 0700 : 0777);
        struct stat status;
        if (!made && is_private && !KERNEL(newfstatat, AT_FDCWD, folder, &status, 0) &&
            (status.st_mode & 0777) != 0700)
            KERNEL(fchmodat, AT_FDCWD, folder, 0700);
        if (made && made != -EEXIST && cause == -ENOENT)
            cause = made;
        *end = kept;
        if (!kept)
            return cause;
    }
}

static long open_folder(char *folder, bool private_folder)
{
    int flags = O_DIRECTORY | O_CLOEXEC | (private_folder ? O_RDONLY | O_NOFOLLOW : O_PATH);
    long fd = KERNEL(openat, AT_FDCWD, folder, flags);
    if (fd != -ENOENT)
        return fd;
    long cause = make_folders(folder, private_folder);
    fd = KERNEL(openat, AT_FDCWD, folder, flags);
    return fd == -ENOENT ? cause : fd;
}

static bool make_private(long folder)
{
    struct stat status;
    return !KERNEL(fstat, folder, &status) && status.st_uid == (uid_t)KERNEL(geteuid) &&
           ((status.st_mode & 0777) == 0700 || !KERNEL(fchmod, folder, 0700));
}

int store_file_folder(char *path, bool private_folder, struct text *problem)
{
    char *slash = strrchr(path, '/');
    char *end = slash == path ? slash + 1 : slash, kept = *end;
    *end = '\0';
    long fd = open_folder(path, private_folder);
    if (private_folder && fd >= 0 && !make_private(fd)) {
        KERNEL(close, fd);
        text_format(problem, "cannot use %s: it belongs to another user", path);
        fd = -EPERM;
    } else if (private_folder && (fd == -ELOOP || fd == -ENOTDIR)) {
        text_format(problem, "cannot use %s: it is a link or no folder", path);
    } else if (fd < 0) {
        *end = kept;
        store_file_blame(problem, path, fd);
    }
    *end = kept;
    return (int)fd;
}

/* For FINISHED_PROFILE, *fd holds the file's lock, which keeps other runs from moving it. */
static enum occupant examine(long folder, const char *name, long *fd)
{
    struct stat status;
    *fd = -1;
    if (KERNEL(newfstatat, folder, name, &status, AT_SYMLINK_NOFOLLOW))
        return VACANT;
    if (!S_ISREG(status.st_mode))
        return S_ISLNK(status.st_mode) || S_ISDIR(status.st_mode) ? OTHER_FILE : SPECIAL_FILE;
    /* NFS grants an exclusive lock only to a writer. */
    *fd = KERNEL(openat, folder, name, O_RDWR | O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC);
    char magic[sizeof PROFILE_MAGIC - 1];
    if (*fd == -ENOENT)
        return VACANT;
    if (*fd < 0 || KERNEL(pread64, *fd, magic, sizeof magic, 0) != sizeof magic ||
        memcmp(magic, PROFILE_MAGIC, sizeof magic) != 0)
        return OTHER_FILE;
    if (!store_lock_if_finished(*fd))
        return LIVE_PROFILE;
    KERNEL(fstat, *fd, &status);
    ino_t locked = status.st_ino;
    bool moved = KERNEL(newfstatat, folder, name, &status, AT_SYMLINK_NOFOLLOW) != 0;
    return moved || status.st_ino != locked ? VACANT : FINISHED_PROFILE;
}

static enum occupant keep_as_old(long folder, const char *name)
{
    TEXT_LOCAL(old, NAME_MAX + 1);
    text_format(&old, "%s.old", name);
    long fd;
    enum occupant occupant = examine(folder, old.bytes, &fd);
    /* A rename over a file would make ext4 write the renamed one out first. */
    if (!old.cut && occupant == FINISHED_PROFILE)
        KERNEL(unlinkat, folder, old.bytes, 0);
    bool kept = !old.cut && occupant <= FINISHED_PROFILE &&
                !KERNEL(renameat, folder, name, folder, old.bytes);
    if (fd >= 0)
        KERNEL(close, fd);
    return kept ? VACANT : OTHER_OLD_FILE;
}

/* Frees a name if it holds a finished profile, and returns what is there then. */
static enum occupant vacate(long folder, const char *name)
{
    long fd;
    enum occupant occupant = examine(folder, name, &fd);
    if (occupant == FINISHED_PROFILE)
        occupant = keep_as_old(folder, name);
    if (fd >= 0)
        KERNEL(close, fd);
    return occupant;
}

void store_file_remove_finished(int folder, const char *name)
{
    long fd;
    if (examine(folder, name, &fd) == FINISHED_PROFILE)
        KERNEL(unlinkat, folder, name, 0);
    if (fd >= 0)
        KERNEL(close, fd);
}

static void explain(struct text *problem, const char *path, enum occupant occupant)
{
    if (occupant == LIVE_PROFILE)
        text_format(problem, "%s is in use by another run", path);
    else if (occupant == OTHER_OLD_FILE)
        text_format(problem, "cannot keep the earlier profile as %s.old", path);
    else
        text_format(problem, "%s exists and is not a profile to replace", path);
}

static long create(long folder, const char *name)
{
    return KERNEL(openat, folder, name, O_RDWR | O_CREAT | O_EXCL | O_CLOEXEC, 0600);
}

int store_file_draft(struct store_draft *draft, struct text *path, bool private_folder,
                     struct text *problem)
{
    if (path->cut || *path->bytes != '/')
        return store_file_blame(problem, path->bytes, path->cut ? -ENAMETOOLONG : -ENOENT);
    draft->folder = store_file_folder(path->bytes, private_folder, problem);
    if (draft->folder < 0)
        return draft->folder;
    draft->fd = -EEXIST;
    /* Other hosts and containers have the same pids. */
    for (int attempt = 0; draft->fd == -EEXIST && attempt < NAME_ATTEMPTS; attempt++) {
        struct text name = {.bytes = draft->name, .capacity = sizeof draft->name};
        text_format(&name, ".cprof-draft-%d-%d", draft->pid, attempt);
        draft->fd = (int)create(draft->folder, draft->name);
    }
    if (draft->fd < 0) {
        KERNEL(close, draft->folder);
        return store_file_blame(problem, path->bytes, draft->fd);
    }
    sandbox_own_file(draft->fd);
    return 0;
}

int store_file_publish(struct store_draft *draft, struct text *path, struct text *problem)
{
    const char *name = strrchr(path->bytes, '/') + 1;
    long result = -EEXIST;
    bool beside = false;
    for (int attempt = 0; attempt < NAME_ATTEMPTS && !path->cut; attempt++) {
        result = sandbox_rename_to_vacant(draft->folder, draft->name, name);
        if (result != -EEXIST)
            break;
        enum occupant occupant = beside ? OTHER_FILE : vacate(draft->folder, name);
        if (occupant == VACANT)
            continue;
        if (!beside)
            explain(problem, path->bytes, occupant);
        if (occupant == SPECIAL_FILE)
            return -EEXIST;
        TEXT_LOCAL(mark, 16);
        text_format(&mark, ".%d", beside ? attempt : draft->pid);
        store_path_mark(path, mark.bytes);
        beside = true;
    }
    if (result)
        return store_file_blame(problem, path->bytes, result);
    draft->name[0] = '\0';
    return 0;
}

void store_file_close(struct store_draft *draft)
{
    if (draft->name[0])
        KERNEL(unlinkat, draft->folder, draft->name, 0);
    KERNEL(close, draft->fd);
    KERNEL(close, draft->folder);
}

bool store_file_peek(int folder, const char *name, struct profile_header *header)
{
    /* Even opening a FIFO or a device has effects. */
    struct stat status;
    if (KERNEL(newfstatat, folder, name, &status, 0) || !S_ISREG(status.st_mode) || !status.st_size)
        return false;
    long fd = KERNEL(openat, folder, name, O_RDONLY | O_NONBLOCK | O_CLOEXEC | O_NOCTTY);
    if (fd < 0)
        return false;
    memset(header, 0, sizeof *header);
    KERNEL(pread64, fd, header, sizeof *header, 0);
    KERNEL(close, fd);
    return !memcmp(header->magic, PROFILE_MAGIC, sizeof header->magic);
}

int store_file_open_text(const char *path, int flags)
{
    struct profile_header header;
    if (store_file_peek(AT_FDCWD, path, &header))
        return -EEXIST;
    flags |= O_WRONLY | O_CREAT | O_CLOEXEC | O_NOCTTY | O_APPEND;
    return (int)KERNEL(openat, AT_FDCWD, path, flags, 0600);
}

void store_file_empty(int fd, const char *path)
{
    /* /dev/stdout may be a file that holds the program's own output. */
    if (strncmp(path, "/dev/std", 8) != 0 && strncmp(path, "/dev/fd/", 8) != 0 &&
        strncmp(path, "/proc/", 6) != 0)
        KERNEL(ftruncate, fd, 0);
}

int store_file_open_table(const char *path, int flags)
{
    int fd = store_file_open_text(path, flags);
    if (fd >= 0)
        store_file_empty(fd, path);
    return fd;
}

const char *store_file_reason(long error)
{
    const char *reason = error == -EEXIST ? "it is a profile" : strerrordesc_np((int)-error);
    return reason ? reason : "unknown error";
}

int store_file_blame(struct text *problem, const char *path, long error)
{
    const char *reason = strerrordesc_np((int)-error);
    text_format(problem, "%scannot write %.200s: %s", problem->size ? "; " : "", path,
                reason ? reason : "unknown error");
    return (int)error;
}
