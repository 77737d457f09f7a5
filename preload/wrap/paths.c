#include "preload/wrap/paths.h"

#include <limits.h>
#include <string.h>

#include "preload/core/probe.h"
#include "preload/core/readable.h"
#include "preload/core/runtime.h"
#include "preload/sys/hash.h"
#include "preload/wrap/descriptors.h"

/* Appends the parts of `path` to the absolute path in `out`, where the root is empty. */
static size_t append_parts(char *out, size_t size, const char *path, const char *end)
{
    while (path < end) {
        size_t start = size;
        out[size++] = '/';
        while (path < end && *path != '/')
            out[size++] = *path++;
        path++;
        size_t length = size - start - 1;
        bool dots = length <= 2 && (!length || (out[start + 1] == '.' && out[size - 1] == '.'));
        if (dots)
            size = start;
        if (dots && length == 2)
            while (size && out[--size] != '/') {
            }
    }
    return size;
}

static file_name join(const struct profile_text *folder, const char *path, size_t length,
                      bool heavy)
{
    size_t size = folder && folder->size > 1 ? folder->size : 0;
    char joined[size + length + 2];
    if (size)
        memcpy(joined, folder->bytes, size);
    size = append_parts(joined, size, path, path + length);
    return size ? name_of_text(joined, size, heavy) : name_of_text("/", 1, true);
}

file_name paths_name(int folder, const char *path)
{
    long length = path ? readable_string(path, PATH_MAX) : 0;
    if (length <= 0) /* AT_EMPTY_PATH, or an error */
        return length == 0 && folder >= 0 ? descriptors_name(folder) : 0;
    if (path[0] == '/')
        return join(NULL, path, (size_t)length, false);
    file_name base = descriptors_peek(folder);
    if (!base)
        base = descriptors_resolve(folder, false);
    bool heavy = false;
    if (name_ref(base) == PROBE_FOLDED) {
        uint32_t hash = hash_bytes(base, path, (size_t)length);
        if (runtime_space_is_short() || !(heavy = name_is_earned(hash)))
            return name_folded(hash);
        base = descriptors_resolve(folder, true);
    }
    if (name_ref(base) <= PROBE_FOLDED)
        return name_of_text(path, (size_t)length, heavy);
    return join(runtime_at(name_ref(base)), path, (size_t)length, heavy);
}

bool paths_is_literal(const char *path)
{
    if (path[0] == '/' && path[1] == 'd' &&
        (!strncmp(path, "/dev/fd/", 8) || !strncmp(path, "/dev/std", 8)))
        return false;
    if (path[0] == '/' && !strncmp(path, "/proc/", 6) && strstr(path, "/fd/"))
        return false;
    for (; *path; path++)
        if (path[0] == '.' && path[1] == '.')
            return false;
    return true;
}
