#include "preload/wrap/names/record_locks.h"

#include "common/base/kernel.h"

/* Later ones are not kept: a program that locks its own file does so as it starts. */
enum { MOST_DESCRIPTORS = 8 };

/* Each is one more than its descriptor. */
static int noted[MOST_DESCRIPTORS];

void record_locks_note(int descriptor)
{
    for (int i = 0; i < MOST_DESCRIPTORS; i++) {
        int held = __atomic_load_n(&noted[i], __ATOMIC_RELAXED);
        if (held == descriptor + 1 ||
            (!held && __atomic_compare_exchange_n(&noted[i], &held, descriptor + 1, false,
                                                  __ATOMIC_RELAXED, __ATOMIC_RELAXED)))
            return;
    }
}

int record_locks_descriptor(const struct stat *file)
{
    for (int i = 0; i < MOST_DESCRIPTORS; i++) {
        int descriptor = __atomic_load_n(&noted[i], __ATOMIC_RELAXED) - 1;
        struct stat status;
        if (descriptor >= 0 && !KERNEL(fstat, descriptor, &status) &&
            status.st_dev == file->st_dev && status.st_ino == file->st_ino)
            return descriptor;
    }
    return -1;
}
