#include "preload/runtime/ending.h"

#include <string.h>

#include "common/store/staging.h"
#include "preload/cpu/sampler.h"
#include "preload/heap/heap.h"
#include "preload/profile/clock.h"
#include "preload/profile/gate.h"
#include "preload/profile/log.h"
#include "preload/profile/mapping.h"
#include "preload/profile/process.h"
#include "preload/profile/run_settings.h"
#include "preload/record/lanes.h"
#include "preload/runtime/exit_table.h"
#include "preload/runtime/runtime.h"
#include "preload/thread/lane.h"

enum { MOST_FINISHERS = 4 };

static void (*finishers[MOST_FINISHERS])(void);

void ending_at_process_end(void (*finish)(void))
{
    for (int i = 0; i < MOST_FINISHERS; i++) {
        void (*none)(void) = NULL;
        if (__atomic_compare_exchange_n(&finishers[i], &none, finish, false, __ATOMIC_RELAXED,
                                        __ATOMIC_RELAXED))
            return;
    }
}

bool ending_is_reporter(void)
{
    return gate.ready && process_pid == run_outlets.reporter_pid && process_is_first() &&
           runtime_owns_memory();
}

void ending_report_early(void)
{
    if (*run_outlets.report)
        return;
    if (run_settings.heap)
        heap_finish();
    lane_end_all();
    process_set_state(lane_process(), PROCESS_EXITED, 0);
    exit_table_print();
    process_set_state(lane_process(), PROCESS_RUNNING, 0);
}

static void run_finishers(void)
{
    static int32_t finished_pid;
    if (__atomic_exchange_n(&finished_pid, process_pid, __ATOMIC_RELAXED) == process_pid)
        return;
    for (int i = 0; i < MOST_FINISHERS && finishers[i]; i++)
        finishers[i]();
    if (run_settings.heap)
        heap_finish();
}

bool ending_prepare(void)
{
    if (!runtime_ready() || !(mapping_store.is_staged || process_pid == run_outlets.reporter_pid) ||
        !runtime_owns_memory() || gate.finished)
        return false;
    run_finishers();
    return true;
}

static void end_process(int status)
{
    if (!runtime_ready())
        return;
    if (!runtime_owns_memory()) {
        if (lane_process() != process_self)
            process_set_state(lane_process(), PROCESS_EXITED, status);
        return;
    }
    if (__atomic_exchange_n(&gate.finished, true, __ATOMIC_RELAXED))
        return;
    run_finishers();
    lane_end_all();
    sampler_end_process();
    process_set_state(lane_process(), PROCESS_EXITED, status);
    if (!ending_is_reporter())
        return;
    mapping_store.header->end_monotonic_ns =
        mapping_store.header->start_monotonic_ns +
        (process_self->end_ticks
             ? clock_to_ns(process_self->end_ticks - mapping_store.header->start_ticks)
             : 0);
    exit_table_print();
}

void ending_hand_over(void)
{
    end_process(0);
}

void ending_finish(int status)
{
    end_process(status);
    /* The last process of a staged run writes the profile. */
    if (!mapping_store.is_staged || !runtime_ready() || !runtime_owns_memory())
        return;
    int error = store_leave(&mapping_store);
    if (error)
        log_line(ending_is_reporter() ? LOG_PROBLEMS : LOG_SETUP,
                 "cannot write %s: %s; its counts stay in " STAGING_FOLDER, mapping_store.path,
                 strerrordesc_np(-error));
}

void ending_abandon(void)
{
    sampler_stop();
    end_process(0);
    process_set_state(lane_process(), PROCESS_REPLACED, 0);
    runtime_stop();
}

void ending_detach(void)
{
    if (gate.ready && !__atomic_exchange_n(&gate.finished, true, __ATOMIC_RELAXED)) {
        sampler_stop();
        run_finishers();
        lane_end_all();
        sampler_end_process();
        /* See attach_has_left(). */
        process_self->end_ticks = clock_now();
        clock_refine(process_self->end_ticks);
    }
    runtime_stop();
}
