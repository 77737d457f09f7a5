#include "preload/wrap/names/absolute.h"

#include <errno.h>
#include <limits.h>
#include <string.h>

#include "common/base/kernel.h"
#include "preload/profile/mapping.h"
#include "preload/record/lanes.h"
#include "preload/sys/arena.h"
#include "preload/sys/side_stack.h"
#include "preload/thread/lane.h"
#include "preload/wrap/names/name.h"

enum {
    LONG_BYTES = 4 * PATH_MAX,
    SPARE_BYTES = 10, /* for a scheme and slashes */
};

#define NO_ROOM ((file_name)-1)

static profile_ref kept_folder;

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

/* No slash may be last, or come before a slash or a dot. */
bool absolute_is_plain(const char *path, size_t length)
{
    const uint64_t ones = 0x0101010101010101U;
    if (path[0] != '/')
        return false;
    size_t at = 0;
    for (uint64_t word, next; at + 9 <= length; at += 8) {
        __builtin_memcpy(&word, path + at, 8);
        __builtin_memcpy(&next, path + at + 1, 8);
        /* A dot and a slash differ in their lowest bit. A byte of 0 here is such a pair. */
        uint64_t pairs = (word ^ '/' * ones) | ((next | ones) ^ '/' * ones);
        if ((pairs - ones) & ~pairs & ones << 7)
            return false;
    }
    for (; at < length; at++)
        if (path[at] == '/' && (at + 1 == length || (path[at + 1] | 1) == '/'))
            return false;
    return true;
}

/* Returns the folder's size, -ERANGE if `room` is too little, or another -errno. */
static long put_folder(char *out, size_t room, profile_ref folder)
{
    if (!folder) {
        long size = KERNEL(getcwd, out, room);
        /* One that lies outside the root starts with "(unreachable)". */
        if (size > 0)
            return out[0] == '/' ? size - 1 : -ENOENT;
        if (size == -ERANGE || !(folder = __atomic_load_n(&kept_folder, __ATOMIC_RELAXED)))
            return size;
    }
    struct mapped_text text = mapping_text(folder, room);
    memcpy(out, text.bytes, text.size);
    return text.size ? (long)text.size : -ERANGE;
}

INLINE file_name build(const struct absolute_request *request, char *bytes, size_t capacity)
{
    const char *path = request->path;
    size_t length = request->length, reserved = length + SPARE_BYTES;
    if (reserved >= capacity)
        return NO_ROOM;
    char *out = bytes;
    for (const char *scheme = request->scheme; scheme && *scheme;)
        *out++ = *scheme++;
    long size = path[0] == '/' ? 0 : put_folder(out, capacity - reserved, request->folder);
    if (size == -ERANGE && capacity < LONG_BYTES)
        return NO_ROOM;
    if (size < 0) {
        memcpy(out, path, length);
        out += length;
    } else {
        size_t joined = append_parts(out, size > 1 ? (size_t)size : 0, path, path + length);
        if (!joined)
            out[joined++] = '/';
        out += joined;
    }
    return name_of_text(bytes, (size_t)(out - bytes), request->earned);
}

/* The lane's room, unlike a side stack, costs no system call. A handler may find it taken. */
static file_name build_in_lane(const struct absolute_request *request)
{
    struct lane *lane = lane_own();
    if (lane && !lane->has_path_room) {
        lane->has_path_room = true;
        lane->path_room = arena_claim(PATH_MAX);
    }
    char *room = lane ? lane->path_room : NULL;
    if (!room)
        return NO_ROOM;
    lane->path_room = NULL;
    SIGNAL_FENCE();
    file_name name = build(request, room, PATH_MAX);
    SIGNAL_FENCE();
    lane->path_room = room;
    return name;
}

static NOINLINE file_name build_long(const struct absolute_request *request)
{
    char bytes[LONG_BYTES];
    return build(request, bytes, sizeof bytes);
}

file_name absolute_name(const struct absolute_request *request)
{
    file_name name = build_in_lane(request);
    return LIKELY(name != NO_ROOM) ? name : ON_SIDE_STACK(build_long, request);
}

void absolute_keep_working_folder(void)
{
    file_name name =
        absolute_name(&(struct absolute_request){.path = ".", .length = 1, .earned = true});
    if (name_has_prefix(name, "/"))
        __atomic_store_n(&kept_folder, name_ref(name), __ATOMIC_RELAXED);
}

void absolute_forget_working_folder(void)
{
    __atomic_store_n(&kept_folder, 0, __ATOMIC_RELAXED);
}
