#include "preload/wrap/names/absolute.h"

#include <errno.h>
#include <limits.h>
#include <string.h>

#include "common/base/kernel.h"
#include "preload/profile/mapping.h"
#include "preload/record/lanes.h"
#include "preload/sys/arena.h"
#include "preload/sys/hash.h"
#include "preload/sys/side_stack.h"
#include "preload/thread/check_time.h"
#include "preload/thread/lane.h"
#include "preload/wrap/names/name.h"
#include "preload/wrap/names/recheck_budget.h"

enum {
    LONG_BYTES = 4 * PATH_MAX,
    SPARE_BYTES = 10, /* for a scheme and slashes */
};

#define NO_ROOM ((file_name)-1)

/* Where a thread joins paths, and what it remembers of the last. */
struct path_room {
    uint32_t changes;      /* absolute_changes, when the next two were written */
    uint16_t size;         /* of the last path, or 0 */
    uint16_t working_size; /* of the last working folder, or 0 */
    char working[248];
    char bytes[PATH_MAX];
};

static profile_ref kept_folder;

uint32_t absolute_changes;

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
        uint64_t start_ticks = check_time_begin();
        long size = KERNEL(getcwd, out, room);
        check_time_end(start_ticks);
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

/* Completes a path in `out`, which starts with its folder. Returns its size. */
static size_t join(char *out, size_t folder_size, const struct absolute_request *request)
{
    size_t size = append_parts(out, folder_size > 1 ? folder_size : 0, request->path,
                               request->path + request->length);
    if (!size)
        out[size++] = '/';
    return size;
}

static bool is_in_working_folder(const struct absolute_request *request)
{
    return request->path[0] != '/' && !request->folder && !request->scheme;
}

/* `room`, unless it is NULL, holds `bytes` and takes notes. */
INLINE file_name build(const struct absolute_request *request, char *bytes, size_t capacity,
                       struct path_room *room)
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
    if (room && is_in_working_folder(request)) {
        room->working_size = (size_t)size <= sizeof room->working ? (uint16_t)size : 0;
        memcpy(room->working, out, room->working_size);
    }
    if (size < 0) {
        memcpy(out, path, length);
        out += length;
    } else {
        out += join(out, (size_t)size, request);
    }
    if (room)
        room->size = (uint16_t)(out - bytes);
    return name_of_text(bytes, (size_t)(out - bytes), request->earned);
}

/* The row that light files share is right for a light file of any folder. A heavy one whose folder
 * has changed unseen soon earns a name under the old, and so has the kernel asked. */
static file_name fold_without_asking(const struct absolute_request *request, struct path_room *room)
{
    if (!room->working_size || !is_in_working_folder(request) || request->earned ||
        request->length + sizeof room->working + SPARE_BYTES >= sizeof room->bytes ||
        !name_budget_is_spent() || !recheck_budget_refuses())
        return 0;
    memcpy(room->bytes, room->working, room->working_size);
    return name_if_folded(room->bytes, join(room->bytes, room->working_size, request));
}

/* The lane's room, unlike a side stack, costs no system call. A handler may find it taken. */
static struct path_room *take_room(struct lane *lane)
{
    if (lane && !lane->has_path_room) {
        lane->has_path_room = true;
        lane->path_room = arena_claim(sizeof *lane->path_room);
    }
    struct path_room *room = lane ? lane->path_room : NULL;
    if (!room)
        return NULL;
    lane->path_room = NULL;
    SIGNAL_FENCE();
    uint32_t changes = __atomic_load_n(&absolute_changes, __ATOMIC_RELAXED);
    if (room->changes != changes)
        room->size = room->working_size = 0;
    room->changes = changes;
    return room;
}

static void give_back(struct lane *lane, struct path_room *room)
{
    SIGNAL_FENCE();
    lane->path_room = room;
}

static NOINLINE file_name build_long(const struct absolute_request *request)
{
    char bytes[LONG_BYTES];
    return build(request, bytes, sizeof bytes, NULL);
}

file_name absolute_name(const struct absolute_request *request)
{
    struct lane *lane = lane_own();
    struct path_room *room = take_room(lane);
    file_name name = NO_ROOM;
    if (room) {
        room->size = 0;
        name = fold_without_asking(request, room)
                   ?: build(request, room->bytes, sizeof room->bytes, room);
        give_back(lane, room);
    }
    return LIKELY(name != NO_ROOM) ? name : ON_SIDE_STACK(build_long, request);
}

file_name absolute_name_last(file_name folded, uint32_t changes)
{
    struct lane *lane = lane_own();
    struct path_room *room = take_room(lane);
    if (!room)
        return 0;
    bool is_last = room->size && room->changes == changes &&
                   hash_bytes(0, room->bytes, room->size) == name_hash(folded);
    file_name name = is_last ? name_of_text(room->bytes, room->size, true) : 0;
    give_back(lane, room);
    return name;
}

void absolute_forget_paths(void)
{
    __atomic_fetch_add(&absolute_changes, 1, __ATOMIC_RELAXED);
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
    absolute_forget_paths();
}
