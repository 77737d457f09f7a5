#include "preload/wrap/launch.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <sys/auxv.h>
#include <sys/prctl.h>
#include <sys/single_threaded.h>
#include <unistd.h>

#include "common/base/image.h"
#include "common/base/kernel.h"
#include "common/settings/settings.h"
#include "preload/profile/mapping.h"
#include "preload/runtime/inheritance.h"
#include "preload/runtime/runtime.h"
#include "preload/sys/arena.h"
#include "preload/sys/confine.h"
#include "preload/sys/elf.h"
#include "preload/sys/environment.h"
#include "preload/sys/glibc.h"
#include "preload/sys/side_stack.h"
#include "preload/thread/bare_child.h"
#include "preload/thread/descriptor_turns.h"
#include "preload/thread/lane.h"
#include "preload/thread/readable.h"
#include "preload/wrap/call/call.h"
#include "preload/wrap/call/next.h"
#include "preload/wrap/effects/spawn.h"
#include "preload/wrap/general.h"
#include "preload/wrap/names/record_locks.h"

/* A larger copy of the environment is mapped: the caller may be on a small signal stack. */
enum { MOST_STACK_BYTES = 256 };

/* The mapping of the thread's latest copy. A vfork child leaves it behind when its exec succeeds.
 */
static THREAD_LOCAL struct room {
    void *bytes;
    uint32_t size;
    int32_t pid;
} latest;

struct launch {
    struct wrap_call *call;
    void *real;
    long number;
    char *const *environment;
    const char *library; /* as the new program would name it, or NULL if it names none */
    bool examined;
};

/* Among the arguments, or -1 for a function that passes on `environ`. */
static int environment_index(const struct wrap_call *call)
{
    if (call->row->effect == DOES_EXEC_ENV)
        return call->probe.op == CATALOG_execveat ? 3 : 2;
    return call->row->effect == DOES_SPAWN ? 5 : -1;
}

/* NULL if it cannot be read: the kernel will refuse it. */
static char *const *environment_of(const struct wrap_call *call)
{
    int index = environment_index(call);
    if (index < 0)
        return environ;
    char *const *environment = (char *const *)call->arguments[index];
    for (char *const *entry = environment; readable_bytes(entry, sizeof *entry); entry++) {
        if (!*entry)
            return environment;
        if (readable_string(*entry, SIZE_MAX) < 0)
            break;
    }
    return NULL;
}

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
    const char *loader = __atomic_load_n(&memory.loader, __ATOMIC_RELAXED);
    /* The loader is listed with the modules that came with the program, which never go. */
    uintptr_t base = getauxval(AT_BASE);
    for (const struct link_map *map = elf_first_next(); map && base && !loader; map = map->l_next)
        if (map->l_addr == base)
            __atomic_store_n(&memory.loader, loader = map->l_name, __ATOMIC_RELAXED);
    return loader ? &memory : NULL;
}

static enum image_kind examine_program(const struct launch *launch, int working_folder)
{
    const struct wrap_call *call = launch->call;
    struct image_request request = {.folder = working_folder,
                                    .path = "/bin/sh",
                                    .working_folder = working_folder,
                                    .library = launch->library,
                                    .borrow = record_locks_descriptor,
                                    .memory = memory_of_images()};
    /* Or the kernel's totals would show IO that went around the wrappers. */
    if (lane_locals.own && lane_locals.own->thread)
        request.read_bytes = &lane_locals.own->totals.own_read_bytes;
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
    struct launch *launch = context;
    struct wrap_call *call = launch->call;
    int folder =
        call->row->effect == DOES_SPAWN ? spawn_open_folder((void *)call->arguments[2]) : AT_FDCWD;
    enum image_kind kind = examine_program(launch, folder);
    if (folder >= 0)
        KERNEL(close, folder);
    launch->examined = true;
    /* This asks for the real user, without capabilities, which is how exec leaves the process. A
     * loader that runs with more ignores a path in LD_PRELOAD. */
    if (!image_bears_preload(kind))
        call->obstacle = image_phrase(kind);
    else if (KERNEL(faccessat, AT_FDCWD, launch->library, R_OK))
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

/* Sets the call's obstacle if the library must not be loaded. */
static void find_obstacle(struct launch *launch)
{
    const char *ticket = settings_variable(launch->environment, ENVIRONMENT_JOIN);
    const struct lane *lane = lane_locals.own;
    if (!glibc_is_present()) {
        launch->call->obstacle = "it was started by a program that does not use glibc";
    } else if (!confine_lets_join(mapping_store.is_staged) || handover_is_unsafe() ||
               (ticket && environment_is_withdrawn(ticket))) {
        launch->call->obstacle =
            "it runs under a seccomp filter that forbids a system call of cprof's";
    } else if (settings_variable(launch->environment, "LD_TRACE_LOADED_OBJECTS")) {
        launch->call->obstacle = "it only lists its libraries, as for ldd";
    } else {
        /* A vfork child has descriptors of its own. Others look even if their turn never comes. */
        if (!__libc_single_threaded && !(lane && lane->borrowed))
            descriptor_turn_run(examine, launch);
        if (!launch->examined)
            examine(launch);
    }
}

/* With an `environment`, passes that on in place of the program's own. */
static long make_call(const struct launch *launch, char **environment)
{
    struct wrap_call *call = launch->call;
    long *words = call->arguments;
    void *real = launch->real;
    wrap_begin(call);
    if (environment && call->row->effect == DOES_EXEC) {
        bool searches = call->row->arguments[0] == ARG_PROGRAM;
        wrap_function *exec = next_of(searches ? CATALOG_execvpe : CATALOG_execve);
        return wrap_end(call, exec(words[0], words[1], (long)environment, 0, 0, 0));
    }
    if (environment)
        words[environment_index(call)] = (long)environment;
    if (launch->number != LAUNCH_BY_FUNCTION)
        return wrap_end(call,
                        ((long (*)(long, WORDS))real)(launch->number, words[0], words[1], words[2],
                                                      words[3], words[4], words[5]));
    return wrap_end(
        call, ((wrap_function *)real)(words[0], words[1], words[2], words[3], words[4], words[5]));
}

static void *map_room(size_t size)
{
    int32_t pid = (int32_t)KERNEL(getpid);
    if (latest.bytes && latest.pid != pid)
        KERNEL(munmap, latest.bytes, latest.size);
    void *bytes = arena_map(size);
    latest = (struct room){bytes, (uint32_t)size, pid};
    return bytes;
}

static NOINLINE long call_with_copy(const struct launch *launch, bool loads)
{
    size_t size = inheritance_copy_bytes(launch->environment);
    void *mapped = size > MOST_STACK_BYTES ? map_room(size) : NULL;
    char *local[mapped ? 1 : size / sizeof(char *) + 1];
    long result = make_call(launch, inheritance_copy(mapped ?: local, launch->environment, loads));
    latest.bytes = NULL;
    if (mapped)
        KERNEL(munmap, mapped, size);
    return result;
}

/* Returns whether the environment must change. */
static int decide(struct launch *launch)
{
    size_t size;
    const char *library = inheritance_library(launch->environment, &size);
    if (!library) {
        launch->call->obstacle = "it was started with an environment that lacks cprof";
        return false;
    }
    char path[size + 1];
    memcpy(path, library, size);
    path[size] = '\0';
    launch->library = path;
    find_obstacle(launch);
    launch->library = NULL;
    return launch->call->obstacle || !inheritance_is_whole(launch->environment);
}

/* Examining the program takes thread-local variables, so the library stays out of it. The child is
 * a gap already. */
static long call_from_bare_child(struct wrap_call *call, void *real, long number)
{
    int index = environment_index(call);
    struct launch launch = {call, real, number,
                            .environment = index < 0 ? environ : (char **)call->arguments[index]};
    return launch.environment && call->row->effect != DOES_SHELL ? call_with_copy(&launch, false)
                                                                 : make_call(&launch, NULL);
}

long launch_call(struct wrap_call *call, void *real, long number)
{
    if (bare_is_caller())
        return call_from_bare_child(call, real, number);
    runtime_publish();
    inheritance_start();
    readable_doubt();
    struct launch launch = {call, real, number, .environment = environment_of(call)};
    call->obstacle = NULL;
    if (!ON_SIDE_STACK(decide, &launch))
        return make_call(&launch, NULL);
    if (call->row->effect != DOES_SHELL)
        return call_with_copy(&launch, !call->obstacle);
    /* libc gives the shell `environ` itself. Another thread may be starting one too, so the change
     * is never undone. */
    size_t bytes = inheritance_copy_bytes(environ);
    void *room = arena_claim(bytes);
    if (room)
        environ = inheritance_copy(room, environ, !call->obstacle);
    return make_call(&launch, NULL);
}

long launch_general(WORDS, enum catalog_id symbol, void *next, uintptr_t site, uintptr_t position)
{
    struct wrap_call call = {.arguments = {a, b, c, d, e, f}};
    wrap_prepare(&call, symbol, site, position);
    void *real = next ? next : call.next;
    return real ? launch_call(&call, real, LAUNCH_BY_FUNCTION) : wrap_unsupported(&call);
}

/* Programs look for these with dlsym or a weak reference, and must not find ours where glibc has
 * none. A version that is not the default is seen only by those that were linked against it. */
#if __GLIBC_PREREQ(2, 39)
#define PIDFD_VERSION "@@GLIBC_2.39"
#else
#define PIDFD_VERSION "@GLIBC_2.39"
#endif

#define PIDFD_SPAWN(name)                                                                          \
    __asm__(".symver wrap_new_" #name ", " #name PIDFD_VERSION);                                   \
    EXPORT long wrap_new_##name(WORDS)                                                             \
    {                                                                                              \
        return launch_general(a, b, c, d, e, f, CATALOG_##name, NULL, WRAP_SITE(),                 \
                              ARCH_CALL_POSITION());                                               \
    }

PIDFD_SPAWN(pidfd_spawn)
PIDFD_SPAWN(pidfd_spawnp)
