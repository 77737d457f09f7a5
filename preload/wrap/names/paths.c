#include "preload/wrap/names/paths.h"

#include <fcntl.h>
#include <limits.h>
#include <string.h>

#include "preload/profile/mapping.h"
#include "preload/record/probe_call.h"
#include "preload/sys/hash.h"
#include "preload/thread/readable.h"
#include "preload/wrap/names/absolute.h"
#include "preload/wrap/names/descriptors.h"
#include "preload/wrap/names/name.h"

static NOINLINE file_name resolve(int folder, const char *path, size_t length)
{
    struct absolute_request request = {.path = path, .length = (uint16_t)length};
    if (path[0] == '/' || folder == AT_FDCWD)
        return absolute_name(&request);
    file_name base = descriptors_known(folder) ?: descriptors_resolve(folder, false);
    if (name_ref(base) == PROBE_FOLDED) {
        uint32_t hash = hash_bytes(base, path, request.length);
        if (mapping_is_nearly_full() || !(request.earned = name_is_earned(hash)))
            return name_folded(hash);
        base = descriptors_resolve(folder, true);
    }
    if (name_ref(base) <= PROBE_FOLDED)
        return name_of_text(path, request.length, request.earned);
    request.folder = name_ref(base);
    return absolute_name(&request);
}

file_name paths_name(int folder, const char *path, bool accepted)
{
    long length = !path      ? 0
                  : accepted ? (long)strnlen(path, PATH_MAX)
                             : readable_string(path, PATH_MAX);
    if (length <= 0) /* AT_EMPTY_PATH, or an error */
        return length == 0 && folder >= 0 ? descriptors_name(folder) : 0;
    return absolute_is_plain(path, (size_t)length) ? name_of_text(path, (size_t)length, false)
                                                   : resolve(folder, path, (size_t)length);
}

bool paths_is_literal(const char *path)
{
    if (path[0] == '/' && path[1] == 'd' &&
        (!strncmp(path, "/dev/fd/", 8) || !strncmp(path, "/dev/std", 8)))
        return false;
    if (path[0] == '/' && path[1] == 'p' && !strncmp(path, "/proc/", 6) && strstr(path, "/fd/"))
        return false;
    for (; *path; path++)
        if (path[0] == '.' && path[1] == '.')
            return false;
    return true;
}
