#include "preload/wrap/effects/obstacle.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <string.h>
#include <sys/auxv.h>
#include <sys/prctl.h>
#include <sys/single_threaded.h>
#include <unistd.h>

#include "common/base/image.h"
#include "common/base/kernel.h"
#include "common/settings/settings.h"
#include "preload/profile/mapping.h"
#include "preload/sys/confine.h"
#include "preload/sys/elf.h"
#include "preload/sys/environment.h"
#include "preload/sys/glibc.h"
#include "preload/thread/descriptor_turns.h"
#include "preload/thread/lane.h"
#include "preload/thread/readable.h"
#include "preload/wrap/effects/spawn.h"
#include "preload/wrap/names/record_locks.h"

struct inquiry {
    struct wrap_call *call;
    const char *library;
    bool examined;
};

static enum image_kind examine_command(struct image_request request)
{
    const char *folders = settings_variable(environ, "PATH");
    char bytes[image_search_bytes(request.path, folders)];
    struct text path = {.bytes = bytes, .capacity = sizeof bytes};
    if (image_search(&path, request.working_folder, request.path, folders))
        return IMAGE_MISSING;
    request.path = bytes;
    return image_examine(&request);
}

/* NULL if the loader has no name for itself. */
static struct image_memory *memory_of_images(void)
{
    static struct image_memory memory;
    if (__atomic_load_n(&memory.loader, __ATOMIC_RELAXED))
        return &memory;
    /* The loader is listed with the modules that came with the program, which never go. */
    uintptr_t base = getauxval(AT_BASE);
    for (const struct link_map *map = elf_first_next(); map && base; map = map->l_next) {
        if (map->l_addr == base) {
            __atomic_store_n(&memory.loader, map->l_name, __ATOMIC_RELAXED);
            return &memory;
        }
    }
    return NULL;
}

/* What is read must be noted, or the kernel's totals would show IO around the wrappers. */
static uint64_t *own_read_bytes(void)
{
    struct lane *lane = lane_locals.own;
    return lane && lane->thread ? &lane->totals.own_read_bytes : NULL;
}

static enum image_kind examine_program(const struct inquiry *inquiry, int working_folder)
{
    const struct wrap_call *call = inquiry->call;
    struct image_request request = {.folder = working_folder,
                                    .path = "/bin/sh",
                                    .working_folder = working_folder,
                                    .library = inquiry->library,
                                    .borrow = record_locks_descriptor,
                                    .memory = memory_of_images(),
                                    .read_bytes = own_read_bytes()};
    if (call->row->effect == DOES_SHELL)
        return image_examine(&request);
    int index = call->row->effect == DOES_SPAWN || call->probe.op == CATALOG_execveat;
    request.path = call->probe.op == CATALOG_fexecve ? "" : (const char *)call->arguments[index];
    if (call->probe.op == CATALOG_fexecve || call->probe.op == CATALOG_execveat)
        request.folder = (int)call->arguments[0];
    if (readable_string(request.path, PATH_MAX) < 0)
        return IMAGE_UNREADABLE;
    bool searches = call->row->arguments[index] == ARG_PROGRAM && !strchr(request.path, '/');
    return searches ? examine_command(request) : image_examine(&request);
}

static void examine(void *context)
{
    struct inquiry *inquiry = context;
    struct wrap_call *call = inquiry->call;
    int folder =
        call->row->effect == DOES_SPAWN ? spawn_open_folder((void *)call->arguments[2]) : AT_FDCWD;
    enum image_kind kind = examine_program(inquiry, folder);
    if (folder >= 0)
        KERNEL(close, folder);
    inquiry->examined = true;
    /* This asks for the real user, without capabilities, which is how exec leaves the process. A
     * loader that runs with more ignores a path in LD_PRELOAD. */
    if (!image_bears_preload(kind))
        call->obstacle = image_phrase(kind);
    else if (KERNEL(faccessat, AT_FDCWD, inquiry->library, R_OK))
        call->obstacle = "it cannot read cprof's library, from its root folder or as its user";
}

/* Whether the new program would have to ask for the profile, under a filter that may forbid that.
 * An earlier program may have installed the filter. */
static bool handover_is_unsafe(void)
{
    return mapping_store.header && SHARED(mapping_store.header->forbids_handover) &&
           KERNEL(faccessat, AT_FDCWD, mapping_store.path, R_OK | W_OK) == -EACCES &&
           KERNEL(prctl, PR_GET_SECCOMP);
}

void obstacle_find(struct wrap_call *call, char *const *environment, const char *library)
{
    const char *ticket = settings_variable(environment, ENVIRONMENT_JOIN);
    const struct lane *lane = lane_locals.own;
    if (!glibc_is_present()) {
        call->obstacle = "it was started by a program that does not use glibc";
    } else if (!confine_lets_join(mapping_store.is_staged) || handover_is_unsafe() ||
               (ticket && environment_is_withdrawn(ticket))) {
        call->obstacle = "it runs under a seccomp filter that forbids a system call of cprof's";
    } else if (settings_variable(environment, "LD_TRACE_LOADED_OBJECTS")) {
        call->obstacle = "it only lists its libraries, as for ldd";
    } else {
        struct inquiry inquiry = {.call = call, .library = library};
        /* A vfork child has descriptors of its own. Others look even if their turn never comes. */
        if (!__libc_single_threaded && !(lane && lane->borrowed))
            descriptor_turn_run(examine, &inquiry);
        if (!inquiry.examined)
            examine(&inquiry);
    }
}

void obstacle_learn_loader(void)
{
    struct image_memory *memory = __libc_single_threaded ? memory_of_images() : NULL;
    if (memory)
        image_learn_loader(memory, own_read_bytes());
}
