#include "preload/wrap/launch.h"

#include <string.h>
#include <unistd.h>

#include "common/base/kernel.h"
#include "preload/runtime/inheritance.h"
#include "preload/runtime/runtime.h"
#include "preload/sys/arena.h"
#include "preload/sys/side_stack.h"
#include "preload/thread/bare_child.h"
#include "preload/thread/readable.h"
#include "preload/wrap/call/call.h"
#include "preload/wrap/call/next.h"
#include "preload/wrap/effects/obstacle.h"
#include "preload/wrap/general.h"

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
    obstacle_find(launch->call, launch->environment, path);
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
