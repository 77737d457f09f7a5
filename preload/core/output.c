#include "preload/core/output.h"

#include <fcntl.h>
#include <string.h>
#include <sys/stat.h>

#include "common/kernel.h"
#include "common/store_file.h"
#include "common/store_path.h"
#include "common/summary.h"
#include "preload/arch/arch.h"
#include "preload/core/clock.h"
#include "preload/core/environment.h"
#include "preload/core/lane.h"
#include "preload/core/log.h"
#include "preload/core/runtime.h"
#include "preload/sys/arena.h"
#include "preload/sys/file.h"
#include "preload/sys/signals.h"

enum { TABLE_STACK_BYTES = 288 << 10, TABLE_BUFFER_BYTES = 16 << 10 };

struct outlets output_outlets = {.log = "", .report = ""};

static int stderr_copy = -1;
static char *stderr_path;

static bool is_stderr(int descriptor)
{
    struct stat status = {0};
    return descriptor >= 0 && !KERNEL(fstat, descriptor, &status) &&
           status.st_dev == output_outlets.stderr_device &&
           status.st_ino == output_outlets.stderr_inode;
}

int output_stderr(void)
{
    if (!runtime_store.header || is_stderr(2))
        return 2;
    if (is_stderr(stderr_copy))
        return stderr_copy;
    /* After 2>&1, what is written at any offset but stdout's would be overwritten. */
    return is_stderr(1) ? 1 : -1;
}

void output_keep_stderr(void)
{
    if (stderr_copy >= 0 || !is_stderr(2))
        return;
    /* High enough to stay out of the numbers that the program may still open. */
    stderr_copy = (int)KERNEL(fcntl, 2, F_DUPFD_CLOEXEC, 200);
    if (stderr_copy < 0)
        stderr_copy = (int)KERNEL(fcntl, 2, F_DUPFD_CLOEXEC, 3);
}

void output_remember_stderr(void)
{
    if (!stderr_path && is_stderr(2) && (stderr_path = arena_claim(PATH_MAX)))
        KERNEL(readlinkat, AT_FDCWD, "/proc/self/fd/2", stderr_path, PATH_MAX - 1);
}

static void reopen_stderr(void)
{
    if (!stderr_path || stderr_path[0] != '/' || output_stderr() >= 0)
        return;
    stderr_copy = (int)KERNEL(openat, AT_FDCWD, stderr_path,
                              O_WRONLY | O_APPEND | O_CLOEXEC | O_NOCTTY | O_NONBLOCK);
}

static void drain(struct text *text)
{
    file_write(*(int *)text->context, text->bytes, text->size);
}

static void print(void *descriptor)
{
    TEXT_LOCAL(ranks, 2 * PATH_MAX);
    struct store_names names = {.environment = environment_current(),
                                .program = environment_program()};
    rank_find(&names.rank, names.environment);
    if (names.rank.rank >= 0)
        store_path_of_ranks(&ranks, runtime_settings.output, &names);
    struct summary_request request = {
        .profile = runtime_store.header,
        .profile_bytes = runtime_store.mapped_bytes,
        .path = runtime_store.path,
        .now_ticks = clock_now(),
        .ending_pid = output_outlets.reporter_pid,
        .allocate = arena_claim,
        .ranks_word = ranks.size ? ranks.bytes : NULL,
    };
    struct text out = {
        arena_claim(TABLE_BUFFER_BYTES), 0, TABLE_BUFFER_BYTES, drain, descriptor, false};
    if (!out.bytes)
        return;
    summary_print(&request, &out);
    drain(&out);
}

/* The thread that exits may have little stack left. */
static void print_on_own_stack(int descriptor)
{
    char *stack = arena_claim(TABLE_STACK_BYTES);
    if (!stack)
        return;
    /* A handler would run on our stack, or take the signal stack for unused. Fatal signals still
     * get through, so that a full pipe cannot make the process unkillable. */
    uint64_t mask =
        signals_block(~(SIGNAL_BIT(SIGINT) | SIGNAL_BIT(SIGTERM) | SIGNAL_BIT(SIGQUIT)));
    guard_raise();
    arch_call_on_stack(print, &descriptor, stack + TABLE_STACK_BYTES);
    guard_lower();
    signals_restore(mask);
}

void output_table(void)
{
    static bool printed;
    /* In a job, rank 0 speaks for all. */
    if (runtime_settings.no_report || runtime_store.header->rank > 0 ||
        __atomic_exchange_n(&printed, true, __ATOMIC_RELAXED))
        return;
    const char *path = output_outlets.report;
    if (*path) {
        long file = store_file_open_table(path, O_NONBLOCK);
        if (file >= 0) {
            print_on_own_stack((int)file);
            KERNEL(close, file);
            return;
        }
        log_line(LOG_PROBLEMS, "cannot write the table to %s: %s", path, store_file_reason(file));
    }
    reopen_stderr();
    int descriptor = output_stderr();
    if (descriptor >= 0)
        print_on_own_stack(descriptor);
}
