#include "cli/cmd/attach/safe_point.h"

#include <fcntl.h>
#include <linux/futex.h>
#include <stdio.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/syscall.h>

/* The errand's frame and steps, and the loader's own needs. */
enum { LEAST_STACK_BYTES = 56 << 10 };

#define IN_ALLOCATOR "inside the allocator, or another part of libc that holds locks"
#define ON_SMALL_STACK "on a stack with too little room, or on a coroutine's"

/* A socket or a terminal may have taken part of even a small write. */
static bool is_all_or_nothing(pid_t tid, const struct sighting *write)
{
    char path[48];
    struct stat status;
    snprintf(path, sizeof path, "/proc/%d/fd/%d", tid, (int)write->arguments[0]);
    return write->arguments[2] <= 1 ||
           (write->arguments[2] <= PIPE_BUF && !stat(path, &status) && S_ISFIFO(status.st_mode));
}

enum stop_effect safe_point_effect(pid_t tid, const struct sighting *seen)
{
    const uint64_t *arguments = seen->arguments;
    switch (seen->call) {
    case NO_CALL:
        return seen->code ? STOP_HARMS : STOP_RUNNING; /* a page fault can take any time */
    case SYS_write:
    case SYS_sendto:
        return is_all_or_nothing(tid, seen) ? STOP_UNSEEN : STOP_HARMS;
    case SYS_writev:
    case SYS_pwritev2:
    case SYS_vmsplice:
    case SYS_sendmsg:
    case SYS_sendmmsg:
    case SYS_sendfile:
    case SYS_splice:
    case SYS_recvmmsg:
    case SYS_close:
        return STOP_HARMS;
    case SYS_recvfrom:
        return arguments[3] & MSG_WAITALL ? STOP_HARMS : STOP_UNSEEN;
    case SYS_recvmsg:
        return arguments[2] & MSG_WAITALL ? STOP_HARMS : STOP_UNSEEN;
    case SYS_io_uring_enter:
        return (uint32_t)arguments[1] ? STOP_HARMS : STOP_PROLONGS;
#ifdef SYS_epoll_wait
    case SYS_epoll_wait:
#endif
    case SYS_epoll_pwait:
        return (int)arguments[3] > 0 ? STOP_PROLONGS : STOP_UNSEEN;
    case SYS_epoll_pwait2:
    case SYS_semtimedop:
        return arguments[3] ? STOP_PROLONGS : STOP_UNSEEN;
    case SYS_rt_sigtimedwait:
        return arguments[2] ? STOP_PROLONGS : STOP_UNSEEN;
    case SYS_io_getevents:
    case SYS_io_pgetevents:
        return arguments[1] > 1 ? STOP_HARMS : arguments[4] ? STOP_PROLONGS : STOP_UNSEEN;
    default:
        return STOP_UNSEEN;
    }
}

void safe_point_forbid(struct safe_point_rules *rules, uint64_t start, uint64_t size)
{
    for (unsigned i = 0; i < rules->count; i++)
        if (rules->functions[i].start == start)
            return;
    if (rules->count < SAFE_POINT_FUNCTIONS) {
        rules->functions[rules->count].start = start;
        rules->functions[rules->count++].size = size;
    }
}

static bool forbid_if_locking(const char *name, uint64_t address, uint64_t size, void *rules)
{
    static const char *const prefixes[] = {"malloc",
                                           "mallinfo",
                                           "calloc",
                                           "realloc",
                                           "memalign",
                                           "posix_memalign",
                                           "aligned_alloc",
                                           "dlopen",
                                           "dlmopen",
                                           "dlclose",
                                           "dlsym",
                                           "dlvsym",
                                           "dladdr",
                                           "dl_iterate_phdr",
                                           "pthread_create",
                                           "__cxa_finalize",
                                           "__lll_lock_wait_private"};
    static const char *const names[] = {"free", "fork", "exit", "valloc", "pvalloc"};
    bool locks = false;
    for (size_t i = 0; i < sizeof prefixes / sizeof *prefixes; i++)
        locks |= !strncmp(name, prefixes[i], strlen(prefixes[i]));
    for (size_t i = 0; i < sizeof names / sizeof *names; i++)
        locks |= !strcmp(name, names[i]);
    if (locks)
        safe_point_forbid(rules, address, size);
    return false;
}

static int load_tables(Dwfl_Module *module, void **context, const char *name, Dwarf_Addr start,
                       void *argument)
{
    Dwarf_Addr bias;
    (void)context, (void)name, (void)start, (void)argument;
    dwfl_module_eh_cfi(module, &bias);
    return DWARF_CB_OK;
}

void safe_point_prepare(struct safe_point_rules *rules, struct host *host, enum errand_kind kind)
{
    *rules = (struct safe_point_rules){.host = host, .kind = kind};
    if (kind == ERRAND_LOADS)
        host_visit_symbols(host->libc, forbid_if_locking, rules);
    dwfl_getmodules(host->modules, load_tables, NULL, 0);
}

static bool is_on_first_stack(const struct host *host, uint64_t stack)
{
    const struct region *region = host_region_at(&host->map, stack);
    return region && !strcmp(region->path, "[stack]");
}

/* The first thread's stack grows. libc keeps each other thread's record at the top of its stack. A
 * coroutine's may lie among other data, where only a guard of its own tells its end; the larger
 * gaps are the allocator's reserves. */
static bool has_room(const struct host *host, pid_t tid, uint64_t stack)
{
    enum { LARGEST_GUARD_BYTES = 64 << 10 };
    const struct region *region = host_region_at(&host->map, stack);
    if (!region || is_on_first_stack(host, stack))
        return region;
    const struct region *below = host_region_at(&host->map, region->start - 1);
    bool is_guarded =
        below && below->access[0] == '-' && below->end - below->start <= LARGEST_GUARD_BYTES;
    uint64_t record = tid == host->pid ? 0 : tasks_robust_list(tid);
    bool is_own = stack < record && record < region->end && strcmp(region->path, "[heap]") != 0;
    return stack - region->start >= LEAST_STACK_BYTES && !region->inode && (is_guarded || is_own);
}

/* Its stack is then a local variable, with live frames beneath it. makecontext() begins it in libc,
 * where the first thread itself began in the program. */
static bool is_coroutine_on_first_stack(const struct host *host, const struct backtrace *trace,
                                        const struct sighting *seen)
{
    unsigned depth = trace->depth;
    while (depth > 1 && !trace->frames[depth - 1].module)
        depth--;
    return trace->depth < BACKTRACE_FRAMES && depth > 1 && is_on_first_stack(host, seen->stack) &&
           trace->frames[depth - 1].module == host->libc;
}

/* The allocator's inner functions have no names, and may have been reached by a jump. So libc is
 * trusted only in a system call that its allocator does not make. */
static bool could_be_allocating(const struct host *host, const struct sighting *seen)
{
    static const long calls[] = {NO_CALL,
                                 SYS_brk,
                                 SYS_mmap,
                                 SYS_munmap,
                                 SYS_mremap,
                                 SYS_mprotect,
                                 SYS_madvise,
                                 SYS_getrandom,
                                 SYS_clone,
                                 SYS_clone3,
                                 SYS_sched_getaffinity,
                                 SYS_rt_sigprocmask,
                                 SYS_close};
    for (size_t i = 0; i < sizeof calls / sizeof *calls; i++)
        if (seen->call == calls[i])
            return true;
    /* It opens a file, once, to learn how memory is overcommitted. */
    if (seen->call == SYS_openat && seen->arguments[2] == (O_RDONLY | O_CLOEXEC))
        return true;
    /* An allocator within the program cannot be told from it, and may be waiting for a mutex. */
    return host->allocator == host->program && seen->call == SYS_futex &&
           (seen->arguments[1] & FUTEX_CMD_MASK) != FUTEX_WAIT_BITSET;
}

static const char *frame_obstacle(const struct safe_point_rules *rules,
                                  const struct backtrace_frame *frame)
{
    const struct host *host = rules->host;
    for (unsigned i = 0; i < rules->count; i++)
        if (frame->code - rules->functions[i].start < rules->functions[i].size)
            return IN_ALLOCATOR;
    if (rules->kind != ERRAND_LOADS || !frame->module)
        return NULL;
    if (frame->module == host->loader)
        return "inside the loader";
    bool is_apart = host->allocator != host->libc && host->allocator != host->program;
    return is_apart && frame->module == host->allocator ? IN_ALLOCATOR : NULL;
}

static const char *innermost_obstacle(const struct host *host, const struct backtrace *trace,
                                      const struct sighting *seen)
{
    unsigned first = 0;
    const char *name =
        trace->frames[0].module
            ? dwfl_module_info(trace->frames[0].module, NULL, NULL, NULL, NULL, NULL, NULL, NULL)
            : "";
    if (!strcmp(name, "[vdso]") && trace->depth > 1)
        first++;
    Dwfl_Module *module = trace->frames[first].module;
    bool may_allocate = module == host->libc || host->allocator == host->program;
    return may_allocate && could_be_allocating(host, seen) ? IN_ALLOCATOR : NULL;
}

static bool find_if_harmless(const char *name, uint64_t address, uint64_t size, void *code)
{
    static const char *const names[] = {"select",          "pselect",     "poll",       "ppoll",
                                        "epoll_wait",      "epoll_pwait", "sigsuspend", "pause",
                                        "pthread_sigmask", "sigprocmask", "kill",       "raise",
                                        "clock_nanosleep", "accept",      "wait4"};
    for (size_t i = 0; *(uint64_t *)code - address < size && i < sizeof names / sizeof *names; i++)
        if (!strcmp(name, names[i]))
            *(uint64_t *)code = 0;
    return !*(uint64_t *)code;
}

/* Whether the code that a signal interrupted, from this frame out, holds no lock that matters.
 * PostgreSQL forks its workers in a handler, which they never leave. */
static bool was_interrupted_safely(const struct host *host, const struct backtrace *trace,
                                   unsigned depth)
{
    Dwfl_Module *module = trace->frames[depth].module;
    if (module != host->libc)
        return module && module != host->library && host->allocator != host->program;
    for (; depth < trace->depth && trace->frames[depth].module == host->libc; depth++) {
        uint64_t code = trace->frames[depth].code;
        host_visit_symbols(host->libc, find_if_harmless, &code);
        if (!code)
            return true;
    }
    return false;
}

/* Nothing tells the size of a stack for signals. libdw marks the frame that returns from a signal
 * too, just before the interrupted one. */
static bool is_in_unsafe_handler(const struct host *host, const struct backtrace *trace,
                                 const struct sighting *seen)
{
    for (unsigned i = 1; i < trace->depth; i++) {
        bool is_return = i + 1 < trace->depth && trace->frames[i + 1].was_interrupted;
        if (trace->frames[i].was_interrupted && !is_return &&
            !(is_on_first_stack(host, seen->stack) && was_interrupted_safely(host, trace, i)))
            return true;
    }
    return false;
}

const char *safe_point_obstacle(const struct safe_point_rules *rules, pid_t tid,
                                const struct sighting *seen, const struct user_regs_struct *general)
{
    struct host *host = rules->host;
    if (rules->kind == ERRAND_NOTHING)
        return NULL;
    if (!has_room(host, tid, seen->stack))
        return ON_SMALL_STACK;
    struct backtrace trace;
    backtrace_take(&trace, host, seen, general);
    if (!trace.depth)
        return "in code whose stack cannot be read";
    if (is_coroutine_on_first_stack(host, &trace, seen))
        return ON_SMALL_STACK;
    /* The library's frames are harmless only while the real function runs. */
    if (host->library &&
        (trace.frames[0].module == host->library ||
         (seen->call == NO_CALL && trace.depth > 1 && trace.frames[1].module == host->library)))
        return "inside cprof's library";
    const char *obstacle = NULL;
    if (rules->kind == ERRAND_LOADS)
        obstacle = innermost_obstacle(host, &trace, seen);
    if (is_in_unsafe_handler(host, &trace, seen))
        obstacle = "inside a signal handler";
    for (unsigned i = 0; !obstacle && i < trace.depth; i++)
        obstacle = frame_obstacle(rules, &trace.frames[i]);
    return obstacle;
}
