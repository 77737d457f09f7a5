#include "preload/core/runtime.h"

#include <string.h>
#include <sys/mman.h>

#include "common/kernel.h"
#include "common/rank.h"
#include "common/store_staging.h"
#include "preload/core/bare.h"
#include "preload/core/calibrate.h"
#include "preload/core/clock.h"
#include "preload/core/environment.h"
#include "preload/core/gate.h"
#include "preload/core/lane.h"
#include "preload/core/log.h"
#include "preload/core/output.h"
#include "preload/core/process.h"
#include "preload/core/snapshot.h"
#include "preload/sys/arena.h"
#include "preload/sys/side_stack.h"
#include "preload/sys/signals.h"
#include "preload/unwind/unloading.h"

enum { MOST_FINISHERS = 4, MESSAGE_BYTES = 1024, PROBLEMS_BYTES = 8192 };

struct settings runtime_settings;
struct store runtime_store;

static enum { NOT_STARTED, TRACED, UNTRACED } state;
static char *unpublished_ticket;
static void (*finishers[MOST_FINISHERS])(void);
static bool finished;

/* Programs write their title over the environment. */
static void keep_string(const char **string)
{
    const char *copy = **string ? arena_copy(*string, strlen(*string)) : "";
    *string = copy ? copy : "";
}

/* What went wrong at the start, a line each, until there is a log to tell it to. */
static struct text problems;

static void note_problem(const char *line)
{
    if (!problems.bytes && (problems.bytes = arena_claim(PROBLEMS_BYTES)))
        problems.capacity = PROBLEMS_BYTES;
    if (problems.bytes && *line)
        text_append(&problems, line, strlen(line) + 1);
}

static void log_problems(void)
{
    for (size_t at = 0; at < problems.size; at += strlen(problems.bytes + at) + 1)
        log_line(LOG_PROBLEMS, "%s", problems.bytes + at);
}

/* Decides the outlets, and keeps the variable that tells them and the profile to later programs. */
static void write_ticket(int pid, struct text *problem)
{
    size_t room = OUTLETS_BYTES + strlen(runtime_store.path) + 64;
    char bytes[room];
    struct text ticket = {.bytes = bytes, .capacity = room};
    text_add(&ticket, ENVIRONMENT_JOIN "=");
    outlets_decide(&ticket, &runtime_settings, pid, problem);
    store_ticket(&runtime_store, &ticket);
    outlets_read(&output_outlets, bytes + sizeof ENVIRONMENT_JOIN, arena_copy);
    unpublished_ticket = arena_copy(bytes, ticket.size);
}

static bool create_profile(char *const *environment)
{
    TEXT_LOCAL(problem, MESSAGE_BYTES);
    int pid = (int)KERNEL(getpid);
    int error = store_create(&runtime_store, &runtime_settings, environment, environment_program(),
                             pid, &problem);
    if (error) {
        runtime_store.header = NULL;
        log_line(LOG_PROBLEMS, "running untraced: no memory for a profile: %s",
                 strerrordesc_np(-error));
        return false;
    }
    runtime_store.header->reporter_pid = pid;
    write_ticket(pid, &problem);
    note_problem(problem.bytes);
    return true;
}

/* The launcher names the gap, and a child's stderr stays clean. */
static bool join_profile(const char *ticket)
{
    const char *profile = outlets_read(&output_outlets, ticket, arena_copy);
    int error = environment_is_withdrawn(ticket) ? 1 : store_join(&runtime_store, profile ?: "");
    if (error)
        runtime_store.header = NULL;
    if (error < 0)
        log_line(LOG_SETUP, "running untraced: cannot join %s: %s", ticket,
                 strerrordesc_np(-error));
    return !error;
}

static bool start(const char *ticket, char *const *environment)
{
    settings_parse(&runtime_settings, environment, note_problem);
    if (ticket ? !join_profile(ticket) : !create_profile(environment))
        return false;
    bool opens_run = runtime_store.header->clock == PROFILE_CLOCK_UNSET;
    clock_start();
    if (opens_run)
        calibrate_probe(runtime_store.header);
    /* Later programs have the same settings, which the first has complained of. */
    if (!ticket)
        log_problems();
    keep_string(&runtime_settings.trace);
    keep_string(&runtime_settings.only);
    keep_string(&runtime_settings.skip);
    keep_string(&runtime_settings.output);
    gate_set_detour(DETOUR_LOG, runtime_settings.verbose >= LOG_SETUP);
    gate_set_detour(DETOUR_STACKS,
                    !runtime_settings.stacks_ns && runtime_settings.timing != TIMING_ALL);
    struct rank rank;
    rank_find(&rank, environment);
    process_start(environment_program(), rank.rank);
    KERNEL(madvise, &gate, sizeof gate, MADV_WIPEONFORK);
    log_line(LOG_SETUP, "tracing %s into %s", environment_program(),
             runtime_store.path[0] ? runtime_store.path : "memory");
    return true;
}

static void open_gate(bool is_first)
{
    if (is_first) {
        char *const *environment = environment_current();
        const char *ticket = settings_variable(environment, ENVIRONMENT_JOIN);
        bool traced = start(ticket && ticket[0] ? ticket : NULL, environment);
        __atomic_store_n(&state, traced ? TRACED : UNTRACED, __ATOMIC_RELAXED);
        if (!traced)
            return;
    } else {
        unloading_forked();
        snapshot_enter();
        process_forked();
        finished = false;
    }
    lane_forget_all();
    gate.paused = &process_self->paused;
    /* Pairs with the acquire in runtime_ready(): the settings and the profile are there. */
    __atomic_store_n(&gate.ready, 1, __ATOMIC_RELEASE);
    __atomic_store_n(&gate.fast, !gate_detours, __ATOMIC_RELEASE);
}

bool runtime_ready(void)
{
    if (bare_is_caller())
        return false;
    /* The acquire pairs with the release in open_gate(). The state comes first because reading the
     * gate before its first write would cost a second page fault. */
    while (__atomic_load_n(&state, __ATOMIC_RELAXED) == NOT_STARTED ||
           !__atomic_load_n(&gate.ready, __ATOMIC_ACQUIRE)) {
        if (runtime_is_untraced() || (lane_locals.guard && gate.claimed))
            return false;
        uint64_t mask = signals_block(SIGNALS_ALL);
        guard_raise();
        if (__atomic_exchange_n(&gate.claimed, 1, __ATOMIC_ACQUIRE))
            KERNEL(sched_yield);
        else
            ON_SIDE_STACK_BLOCKED(open_gate, state == NOT_STARTED);
        guard_lower();
        signals_restore(mask);
    }
    return true;
}

bool runtime_is_untraced(void)
{
    return __atomic_load_n(&state, __ATOMIC_RELAXED) == UNTRACED;
}

void runtime_publish(void)
{
    if (unpublished_ticket && environment_add(unpublished_ticket))
        unpublished_ticket = NULL;
}

void runtime_forked(void)
{
    if (gate.ready && KERNEL(getpid) != process_self->pid)
        memset(&gate, 0, offsetof(struct gate, lease) + sizeof gate.lease);
    runtime_ready();
}

void runtime_at_finish(void (*finish)(void))
{
    for (int i = 0; i < MOST_FINISHERS; i++) {
        void (*none)(void) = NULL;
        if (__atomic_compare_exchange_n(&finishers[i], &none, finish, false, __ATOMIC_RELAXED,
                                        __ATOMIC_RELAXED))
            return;
    }
}

/* False in a child that runs on its parent's memory. */
static bool owns_memory(void)
{
    long pid = KERNEL(getpid);
    return process_current() == process_self && (pid < 0 || pid == process_self->pid);
}

bool runtime_is_reporter(void)
{
    return gate.ready && process_self->pid == output_outlets.reporter_pid && process_is_first() &&
           owns_memory();
}

void runtime_report_early(void)
{
    if (*output_outlets.report)
        return;
    lane_end_all();
    process_set_state(PROCESS_EXITED, 0);
    output_table();
    process_set_state(PROCESS_RUNNING, 0);
}

void runtime_shrink(uint64_t bytes)
{
    enum { SPARE_BYTES = 256 << 10, LARGEST_PAGE = 64 << 10 };
    uint64_t used = __atomic_load_n(&runtime_store.header->used_bytes, __ATOMIC_RELAXED);
    uint64_t mapped = runtime_store.mapped_bytes;
    if (used > mapped || used < runtime_store.claimed_bytes)
        return;
    bytes = ((bytes > used ? bytes : used) + SPARE_BYTES) & ~(uint64_t)(LARGEST_PAGE - 1);
    if (bytes >= mapped || !owns_memory())
        return;
    __atomic_store_n(&runtime_store.mapped_bytes, bytes, __ATOMIC_SEQ_CST);
    KERNEL(munmap, (char *)runtime_store.header + bytes, mapped - bytes);
}

static void end_process(int status)
{
    if (!runtime_ready())
        return;
    if (!owns_memory()) {
        if (process_current() != process_self)
            process_set_state(PROCESS_EXITED, status);
        return;
    }
    if (__atomic_exchange_n(&finished, true, __ATOMIC_RELAXED))
        return;
    for (int i = 0; i < MOST_FINISHERS && finishers[i]; i++)
        finishers[i]();
    lane_end_all();
    process_set_state(PROCESS_EXITED, status);
    if (!runtime_is_reporter())
        return;
    runtime_store.header->end_monotonic_ns =
        runtime_store.header->start_monotonic_ns +
        (process_self->end_ticks
             ? clock_to_ns(process_self->end_ticks - runtime_store.header->start_ticks)
             : 0);
    output_table();
}

void runtime_hand_over(void)
{
    end_process(0);
}

void runtime_finish(int status)
{
    end_process(status);
    /* The last process of a staged run writes the profile. */
    if (!runtime_store.is_staged || !runtime_ready() || !owns_memory())
        return;
    int error = store_leave(&runtime_store);
    if (error)
        log_line(runtime_is_reporter() ? LOG_PROBLEMS : LOG_SETUP,
                 "cannot write %s: %s; its counts stay in " STAGING_FOLDER, runtime_store.path,
                 strerrordesc_np(-error));
}

void runtime_abandon(void)
{
    static const uint32_t always_paused = 1;
    end_process(0);
    process_set_state(PROCESS_REPLACED, 0);
    __atomic_store_n(&state, UNTRACED, __ATOMIC_SEQ_CST);
    /* Another thread may have seen the gate open, and be about to follow this pointer. */
    gate.paused = &always_paused;
    gate.fast = gate.ready = 0;
    memset(gate.modes, GATE_UNSET, sizeof gate.modes);
}
