#include "preload/wrap/names/renames.h"

#include <fcntl.h>
#include <string.h>
#include <sys/stat.h>

#include "common/base/kernel.h"

enum { KEPT_RENAMES = 16 };

uint32_t renames_count;

/* Each has its number above its path's ref, which shows one that is overwritten or not yet there.
 */
static uint64_t latest[KEPT_RENAMES];

void renames_note(file_name path)
{
    uint32_t number = __atomic_add_fetch(&renames_count, 1, __ATOMIC_RELAXED);
    __atomic_store_n(&latest[number % KEPT_RENAMES], (uint64_t)number << 32 | name_ref(path),
                     __ATOMIC_RELAXED);
}

bool renames_would_move(file_name path, file_name name)
{
    struct mapped_text folder = name_text(path), text = name_text(name);
    return name_ref(name) == name_ref(path) ||
           (folder.size && text.size >= folder.size &&
            (text.size == folder.size || text.bytes[folder.size] == '/') &&
            !memcmp(text.bytes, folder.bytes, folder.size));
}

static NOINLINE bool is_still_there(int descriptor, file_name name)
{
    struct stat status;
    if (KERNEL(fstat, descriptor, &status))
        return false;
    dev_t device = status.st_dev;
    ino_t inode = status.st_ino;
    return !KERNEL(newfstatat, AT_FDCWD, name_text(name).bytes, &status, 0) &&
           status.st_dev == device && status.st_ino == inode;
}

bool renames_have_moved(int descriptor, file_name name, uint32_t from, uint32_t to)
{
    if (!name_has_prefix(name, "/"))
        return false;
    for (uint32_t number = from; number != to;) {
        number++;
        uint64_t rename = __atomic_load_n(&latest[number % KEPT_RENAMES], __ATOMIC_RELAXED);
        if (rename >> 32 != number)
            return !is_still_there(descriptor, name);
        if (renames_would_move((profile_ref)rename, name))
            return true;
    }
    return false;
}
