#include "cli/cmd/run/target.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/statvfs.h>
#include <sys/xattr.h>
#include <unistd.h>

#include "cli/term/message.h"
#include "common/base/image.h"

#define UNTRACED ", so it runs untraced"

/* The loader ignores LD_PRELOAD in a program that gains privileges. */
static const char *privilege_warning(const char *image)
{
    struct stat status;
    struct statvfs mount;
    if (stat(image, &status) || statvfs(image, &mount) || (mount.f_flag & ST_NOSUID))
        return NULL;
    if ((status.st_mode & S_ISUID) && status.st_uid != getuid())
        return "is setuid" UNTRACED "; run cprof as the file's owner";
    if ((status.st_mode & S_ISGID) && (status.st_mode & S_IXGRP) && status.st_gid != getgid())
        return "is setgid" UNTRACED "; run cprof in the file's group";
    if (getuid() && getxattr(image, "security.capability", NULL, 0) > 0)
        return "has file capabilities" UNTRACED "; run cprof as root";
    return status.st_mode & S_ISUID ? "is setuid; it is traced only because you own it" : NULL;
}

int target_find(struct target *target, const char *command)
{
    *target = (struct target){0};
    struct text path = {.bytes = target->path, .capacity = sizeof target->path};
    return -image_search(&path, AT_FDCWD, command, getenv("PATH"));
}

void target_examine(struct target *target, const char *library)
{
    struct text image = {.bytes = target->image, .capacity = sizeof target->image};
    text_add(&image, target->path);
    enum image_kind kind = image_examine(
        &(struct image_request){AT_FDCWD, target->path, AT_FDCWD, library, .image = &image});
    target->foreign = !image_bears_preload(kind);
    target->warning = privilege_warning(target->image);
    if (kind == IMAGE_FITS || kind == IMAGE_MISSING ||
        (kind == IMAGE_UNREADABLE && target->warning))
        return;
    snprintf(target->phrase, sizeof target->phrase, "%s" UNTRACED,
             image_phrase(kind) + strlen("it "));
    target->warning = target->phrase;
}

int target_refused(const char *command, int error)
{
    bool missing = error == ENOENT;
    if (missing && !strchr(command, '/'))
        message("%s: command not found", command);
    else if (missing && !access(command, F_OK))
        message("%s: its interpreter or loader is missing", command);
    else
        message("%s: %s", command, strerror(error));
    return missing ? EXIT_NOT_FOUND : EXIT_NOT_EXECUTABLE;
}
