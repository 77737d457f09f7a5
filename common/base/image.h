/* What the kernel would load for an exec, and whether that program's loader can take the library.
 * Async-signal-safe, with under 2 KB of stack. Each file is open for a moment. */
#ifndef CPROF_COMMON_BASE_IMAGE_H
#define CPROF_COMMON_BASE_IMAGE_H

#include <stdint.h>
#include <sys/stat.h>

#include "common/base/text.h"

#define IMAGE_LIBRARY_NAME "libcprof-preload.so"

/* The loader splits LD_PRELOAD at the first two and expands the last, and knows no quoting. */
#define IMAGE_PRELOAD_SEPARATORS " :"
#define IMAGE_PRELOAD_SPECIALS IMAGE_PRELOAD_SEPARATORS "$"

enum image_kind {
    IMAGE_FITS,
    IMAGE_STATIC,  /* it ignores LD_PRELOAD, and passes it on to its children */
    IMAGE_MISSING, /* it, its interpreter or its loader: exec is bound to fail */
    IMAGE_UNREADABLE,
    IMAGE_32_BIT,
    IMAGE_FOREIGN,
    IMAGE_OTHER_LIBC,
    IMAGE_OLD_GLIBC,
    IMAGE_KINDS
};

/* False where the loader might fail on the library, or complain of it. */
static inline bool image_bears_preload(enum image_kind kind)
{
    return kind == IMAGE_FITS || kind == IMAGE_STATIC;
}

/* A clause that begins with "it ": "it is statically linked". NULL for IMAGE_FITS. */
const char *image_phrase(enum image_kind kind);

/* Files that were found to fit, by their identity and their last change. A shell starts the same
 * few programs over and over. Threads may share one. */
struct image_memory {
    const char *loader; /* only programs that name this one are kept */
    uint64_t stamps[16];
};

/* A program, named as for execveat(). */
struct image_request {
    int folder; /* where `path` starts, or the file itself if that is empty */
    const char *path;
    int working_folder;  /* where a relative interpreter starts */
    const char *library; /* the path of the library that it would load */
    struct text *image;  /* if not NULL, is replaced with each interpreter that a #! line names */
    /* If not NULL, gives a descriptor to read a file through in place of opening it, or -1. */
    int (*borrow)(const struct stat *file);
    struct image_memory *memory; /* may be NULL */
    uint64_t *read_bytes;        /* if not NULL, gains what was read */
};

enum image_kind image_examine(const struct image_request *request);

/* Puts the memory's loader into it, as the first examination would. */
void image_learn_loader(struct image_memory *memory, uint64_t *read_bytes);

/* Finds a command as execvp() does, given the value of PATH or NULL. Returns 0 or -errno. */
int image_search(struct text *path, int working_folder, const char *command, const char *folders);

/* Enough for any path that image_search() can find. */
size_t image_search_bytes(const char *command, const char *folders);

#endif
