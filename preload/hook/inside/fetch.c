#include "preload/hook/inside/fetch.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <sys/mman.h>

#include "common/base/kernel.h"
#include "preload/sys/arena.h"
#include "preload/sys/file.h"

#define GONE                                                                                       \
    "the cprof command has ended, or this process cannot reach the folder "                        \
    "in " PLAN_FOLDER_VARIABLE
#define FOREIGN "the process runs as another user than the cprof command"

/* The waits grow to the longest, and add up to about a minute. */
enum { FIRST_WAIT_NS = 100000, LONGEST_WAIT_NS = 4000000, MOST_WAITS = 15000 };

/* Too large for the stack of a thread that calls dlopen. */
static struct scratch {
    struct plan_request request;
    char plan_path[PATH_MAX], requests_path[PATH_MAX];
} * scratch;

static bool describe(struct plan_request *request, const struct module *module)
{
    struct stat status = {0};
    *request = (struct plan_request){.is_program = module == modules};
    module_path(module, &(struct text){.bytes = request->path, .capacity = sizeof request->path});
    text_add(&(struct text){.bytes = request->name, .capacity = sizeof request->name},
             module->name);
    if (KERNEL(newfstatat, AT_FDCWD, request->path, &status, 0))
        return false;
    plan_key(&(struct text){.bytes = request->key, .capacity = sizeof request->key}, &status);
    return true;
}

static long open_plan(void)
{
    return KERNEL(openat, AT_FDCWD, scratch->plan_path,
                  O_RDONLY | O_NONBLOCK | O_NOFOLLOW | O_NOCTTY | O_CLOEXEC);
}

/* A plan is code. Once the run is over, anyone could make a folder of the same name. */
static bool is_trusted(long descriptor, mode_t type, struct stat *status)
{
    return !KERNEL(fstat, descriptor, status) && (status->st_mode & S_IFMT) == type &&
           !(status->st_mode & (S_IWGRP | S_IWOTH)) &&
           (!status->st_uid || status->st_uid == KERNEL(geteuid));
}

/* A FIFO that has lost its reader reports an error to poll. */
static long await_plan(long requests)
{
    long plan = -ENOENT, wait_ns = FIRST_WAIT_NS;
    long error = file_write((int)requests, (char *)&scratch->request, sizeof scratch->request);
    if (error)
        return error;
    for (int i = 0; plan == -ENOENT && i < MOST_WAITS; i++) {
        struct pollfd end = {.fd = (int)requests};
        long ended = KERNEL(ppoll, &end, 1, &(struct timespec){.tv_nsec = wait_ns}, 0, 0);
        if (ended && ended != -EINTR)
            return ended < 0 ? ended : -EPIPE;
        plan = open_plan();
        wait_ns += wait_ns < LONGEST_WAIT_NS ? wait_ns / 4 : 0;
    }
    return plan == -ENOENT ? -ETIMEDOUT : plan;
}

static long ask_for_plan(void)
{
    long requests = KERNEL(openat, AT_FDCWD, scratch->requests_path,
                           O_WRONLY | O_NONBLOCK | O_NOFOLLOW | O_NOCTTY | O_CLOEXEC);
    if (requests < 0)
        return requests;
    long plan = is_trusted(requests, S_IFIFO, &(struct stat){0}) ? await_plan(requests) : -EACCES;
    KERNEL(close, requests);
    return plan;
}

static bool find_parts(struct plan *plan)
{
    const struct plan_header *header = plan->header;
    if (plan->bytes < sizeof *header || header->version != PLAN_VERSION || !header->string_bytes ||
        plan->bytes != sizeof *header + header->functions * sizeof *plan->functions +
                           header->notes * sizeof *plan->notes + header->string_bytes)
        return false;
    plan->functions = (const struct plan_function *)(header + 1);
    plan->notes = (const struct plan_note *)(plan->functions + header->functions);
    plan->strings = (const char *)(plan->notes + header->notes);
    return !plan->strings[header->string_bytes - 1];
}

static const char *map_plan(struct plan *plan, long descriptor)
{
    struct stat status = {0};
    if (!is_trusted(descriptor, S_IFREG, &status))
        return FOREIGN;
    long start = KERNEL(mmap, 0, status.st_size, PROT_READ, MAP_PRIVATE, descriptor, 0);
    if (kernel_failed(start))
        return "its plan cannot be mapped";
    *plan = (struct plan){(const struct plan_header *)start, .bytes = (size_t)status.st_size};
    if (find_parts(plan))
        return NULL;
    fetch_release(plan);
    return "its plan is damaged, or from another release of cprof";
}

static const char *explain(long error)
{
    switch (-error) {
    case EACCES:
        return FOREIGN;
    case ETIMEDOUT:
        return "its plan took more than a minute";
    case EPERM:
        return "a seccomp filter forbids asking for its plan";
    case EMFILE:
        return "no descriptor was free to ask for its plan";
    default:
        return GONE;
    }
}

const char *fetch_plan(struct plan *plan, const char *folder, const struct module *module)
{
    if (!arena_once(&scratch, sizeof *scratch))
        return "out of memory";
    if (!describe(&scratch->request, module))
        return "its file cannot be found";
    text_format(&(struct text){.bytes = scratch->plan_path, .capacity = PATH_MAX}, "%s/%s", folder,
                scratch->request.key);
    text_format(&(struct text){.bytes = scratch->requests_path, .capacity = PATH_MAX},
                "%s/" PLAN_REQUESTS, folder);
    long descriptor = open_plan();
    if (descriptor == -ENOENT)
        descriptor = ask_for_plan();
    if (descriptor < 0)
        return explain(descriptor);
    const char *problem = map_plan(plan, descriptor);
    KERNEL(close, descriptor);
    return problem;
}

void fetch_release(const struct plan *plan)
{
    KERNEL(munmap, plan->header, plan->bytes);
}
