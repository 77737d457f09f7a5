#include "preload/runtime/exit_table.h"

#include <fcntl.h>
#include <string.h>

#include "common/base/kernel.h"
#include "common/screen/summary.h"
#include "common/store/file.h"
#include "common/store/path.h"
#include "preload/arch/arch.h"
#include "preload/profile/clock.h"
#include "preload/profile/log.h"
#include "preload/profile/mapping.h"
#include "preload/profile/run_settings.h"
#include "preload/profile/stderr.h"
#include "preload/sys/arena.h"
#include "preload/sys/environment.h"
#include "preload/sys/file.h"
#include "preload/sys/signals.h"
#include "preload/thread/lane.h"

enum { TABLE_STACK_BYTES = 288 << 10, USUAL_STACK_BYTES = 64 << 10, TABLE_BUFFER_BYTES = 16 << 10 };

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
        store_path_of_ranks(&ranks, run_settings.output, &names);
    /* Other processes may go on claiming while it reads. */
    window_reach_all(&mapping_store);
    struct summary_request request = {
        .profile = mapping_store.header,
        .profile_bytes = mapping_store.mapped_bytes,
        .path = mapping_store.path,
        .now_ticks = clock_now(),
        .ending_pid = run_outlets.reporter_pid,
        .allocate = arena_claim_dense,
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
    arena_populate(stack + TABLE_STACK_BYTES - USUAL_STACK_BYTES, USUAL_STACK_BYTES);
    /* A handler would run on our stack, or take the signal stack for unused. Fatal signals still
     * get through, so that a full pipe cannot make the process unkillable. */
    uint64_t mask =
        signals_block(~(SIGNAL_BIT(SIGINT) | SIGNAL_BIT(SIGTERM) | SIGNAL_BIT(SIGQUIT)));
    guard_raise();
    arch_call_on_stack(print, &descriptor, stack + TABLE_STACK_BYTES);
    guard_lower();
    signals_restore(mask);
}

void exit_table_print(void)
{
    static bool printed;
    /* In a job, rank 0 speaks for all. */
    if (run_settings.no_report || mapping_store.header->rank > 0 ||
        __atomic_exchange_n(&printed, true, __ATOMIC_RELAXED))
        return;
    const char *path = run_outlets.report;
    if (*path) {
        long file = store_file_open_table(path, O_NONBLOCK);
        if (file >= 0) {
            print_on_own_stack((int)file);
            KERNEL(close, file);
            return;
        }
        log_line(LOG_PROBLEMS, "cannot write the table to %s: %s", path, store_file_reason(file));
    }
    stderr_reopen();
    int descriptor = stderr_find();
    if (descriptor >= 0)
        print_on_own_stack(descriptor);
}
