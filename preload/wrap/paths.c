#include "preload/wrap/paths.h"

#include <limits.h>
#include <string.h>

#include "preload/core/lane.h"
#include "preload/core/probe.h"
#include "preload/core/readable.h"
#include "preload/core/runtime.h"
#include "preload/sys/arena.h"
#include "preload/sys/hash.h"
#include "preload/sys/side_stack.h"
#include "preload/wrap/descriptors.h"

enum { SHORT_PATH_BYTES = 96 };

struct joining {
    const char *folder, *path;
    size_t folder_size, path_size;
    bool heavy;
};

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

static file_name join_in(char *joined, const struct joining *parts)
{
    if (parts->folder_size)
        memcpy(joined, parts->folder, parts->folder_size);
    size_t size =
        append_parts(joined, parts->folder_size, parts->path, parts->path + parts->path_size);
    return size ? name_of_text(joined, size, parts->heavy) : name_of_text("/", 1, true);
}

static size_t room_for(const struct joining *parts)
{
    return parts->folder_size + parts->path_size + 2;
}

static NOINLINE file_name join_on_stack(const struct joining *parts)
{
    char joined[room_for(parts)];
    return join_in(joined, parts);
}

/* A long path is joined in the lane's room, which unlike a side stack costs no system call. */
static file_name join(const struct profile_text *folder, const char *path, size_t length,
                      bool heavy)
{
    struct joining parts = {folder ? folder->bytes : NULL, path,
                            folder && folder->size > 1 ? folder->size : 0, length, heavy};
    if (room_for(&parts) <= SHORT_PATH_BYTES)
        return join_on_stack(&parts);
    struct lane *lane = room_for(&parts) <= PATH_MAX ? lane_own() : NULL;
    if (lane && !lane->has_path_room) {
        lane->has_path_room = true;
        lane->path_room = arena_claim(PATH_MAX);
    }
    char *room = lane ? __atomic_exchange_n(&lane->path_room, NULL, __ATOMIC_RELAXED) : NULL;
    if (!room)
        return ON_SIDE_STACK(join_on_stack, &parts);
    file_name name = join_in(room, &parts);
    SIGNAL_FENCE();
    lane->path_room = room;
    return name;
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
