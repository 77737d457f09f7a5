#include "preload/runtime/runtime.h"

#include <errno.h>
#include <string.h>
#include <sys/mman.h>

#include "common/base/kernel.h"
#include "common/settings/rank.h"
#include "common/store/staging.h"
#include "preload/cpu/conditions.h"
#include "preload/cpu/sampler.h"
#include "preload/heap/heap.h"
#include "preload/profile/clock.h"
#include "preload/profile/gate.h"
#include "preload/profile/log.h"
#include "preload/profile/mapping.h"
#include "preload/profile/process.h"
#include "preload/profile/run_settings.h"
#include "preload/record/calibrate.h"
#include "preload/record/lanes.h"
#include "preload/runtime/fork_copy.h"
#include "preload/runtime/thread_exit.h"
#include "preload/sys/apart.h"
#include "preload/sys/arena.h"
#include "preload/sys/attachment.h"
#include "preload/sys/elf.h"
#include "preload/sys/environment.h"
#include "preload/sys/glibc.h"
#include "preload/sys/layout.h"
#include "preload/sys/side_stack.h"
#include "preload/sys/signals.h"
#include "preload/thread/bare_child.h"
#include "preload/thread/end_key.h"
#include "preload/thread/lane.h"
#include "preload/thread/own_faults.h"
#include "preload/unwind/unloading.h"

enum { MESSAGE_BYTES = 1024, PROBLEMS_BYTES = 8192 };

static LASTING enum { NOT_STARTED, TRACED, UNTRACED } state;
static char *unpublished_ticket;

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
    if (*line && !problems.bytes && (problems.bytes = arena_claim(PROBLEMS_BYTES)))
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
    size_t room = OUTLETS_BYTES + strlen(mapping_store.path) + 64;
    char bytes[room];
    struct text ticket = {.bytes = bytes, .capacity = room};
    text_add(&ticket, ENVIRONMENT_JOIN "=");
    outlets_decide(&ticket, &run_settings, pid, conditions_trusted_filters(), problem);
    store_ticket(&mapping_store, &ticket);
    outlets_read(&run_outlets, bytes + sizeof ENVIRONMENT_JOIN, arena_copy);
    unpublished_ticket = arena_copy(bytes, ticket.size);
}

static bool create_profile(char *const *environment)
{
    TEXT_LOCAL(problem, MESSAGE_BYTES);
    int pid = (int)KERNEL(getpid);
    int error = store_create(&mapping_store, &run_settings, environment, environment_program(), pid,
                             &problem);
    if (error) {
        mapping_store.header = NULL;
        log_line(LOG_PROBLEMS, "running untraced: no memory for a profile: %s",
                 strerrordesc_np(-error));
        return false;
    }
    mapping_store.header->reporter_pid = pid;
    write_ticket(pid, &problem);
    note_problem(problem.bytes);
    return true;
}

/* The launcher names the gap, and a child's stderr stays clean. */
static bool join_profile(const char *ticket)
{
    const char *profile = outlets_read(&run_outlets, ticket, arena_copy);
    if (attachment.number)
        return true;
    int error = environment_is_withdrawn(ticket) ? 1 : store_join(&mapping_store, profile ?: "");
    if (error)
        mapping_store.header = NULL;
    /* The process that was to print the table, and so name the gap, is this one. */
    if (error == -EACCES && run_outlets.reporter_pid == KERNEL(getpid))
        log_line(LOG_PROBLEMS,
                 "%s runs untraced: its user cannot open the profile; to follow a change of user, "
                 "start the supervisor with 'cprof run'",
                 environment_program());
    else if (error < 0)
        log_line(LOG_SETUP, "running untraced: cannot join %s: %s",
                 profile ? store_path_in_ticket(profile) : ticket, strerrordesc_np(-error));
    return !error;
}

static bool start(const char *ticket, char *const *environment)
{
    settings_parse(&run_settings, environment, note_problem);
    if (!glibc_is_present()) {
        log_line(ticket ? LOG_SETUP : LOG_PROBLEMS,
                 "running untraced: this program does not use glibc");
        return false;
    }
    mapping_store.place = apart_profile_place();
    if (ticket ? !join_profile(ticket) : !create_profile(environment))
        return false;
    bool opens_run = mapping_store.header->clock == PROFILE_CLOCK_UNSET;
    clock_start();
    if (opens_run)
        calibrate_probe(mapping_store.header);
    /* Later programs have the same settings, which the first has complained of. */
    if (!ticket)
        log_problems();
    keep_string(&run_settings.trace);
    keep_string(&run_settings.only);
    keep_string(&run_settings.skip);
    keep_string(&run_settings.through);
    keep_string(&run_settings.output);
    gate_set_detour(DETOUR_LOG, run_settings.verbose >= LOG_SETUP);
    gate_set_detour(DETOUR_STACKS, !run_settings.stacks_ns && run_settings.timing != TIMING_ALL);
    struct rank rank;
    rank_find(&rank, environment);
    process_start(environment_program(), rank.rank);
    sampler_start();
    /* Only now is it known whether a seccomp filter lets us ask. */
    mapping_store.on_backing = own_faults_measure;
    if (run_settings.heap)
        heap_start();
    KERNEL(madvise, &gate, sizeof gate, MADV_WIPEONFORK);
    log_line(LOG_SETUP, "tracing %s into %s", environment_program(),
             mapping_store.path[0] ? mapping_store.path : "memory");
    return true;
}

static void make_ready(void)
{
    end_key_take(thread_exit_note);
    lane_forget_all();
    gate.paused = &process_self->paused;
    /* Pairs with the acquire in runtime_ready(): the settings and the profile are there. */
    __atomic_store_n(&gate.ready, 1, __ATOMIC_RELEASE);
    __atomic_store_n(&gate.fast, !gate_detours, __ATOMIC_RELEASE);
}

static void open_gate(bool is_first)
{
    if (is_first) {
        char *const *environment = environment_current();
        const char *ticket = settings_variable(environment, ENVIRONMENT_JOIN);
        bool traced = !attachment_loaded_us(elf_self()) &&
                      start(ticket && ticket[0] ? ticket : NULL, environment);
        __atomic_store_n(&state, traced ? TRACED : UNTRACED, __ATOMIC_RELAXED);
        if (!traced)
            return;
    } else {
        own_faults_forget();
        unloading_forked();
        fork_copy_enter();
        lane_close_inherited();
        process_forked();
        sampler_forked();
        if (run_settings.heap)
            heap_forked();
    }
    make_ready();
}

static void open_gate_aside(bool is_first)
{
    if (is_first)
        layout_prepare_start();
    ON_SIDE_STACK_BLOCKED(open_gate, is_first);
}

void runtime_attach(char *const *environment)
{
    gate.claimed = 1;
    start(settings_variable(environment, ENVIRONMENT_JOIN) ?: "", environment);
    make_ready();
    __atomic_store_n(&state, TRACED, __ATOMIC_SEQ_CST);
    /* A call that came by meanwhile has found the program untraced. */
    memset(gate.modes, GATE_UNSET, sizeof gate.modes);
}

bool runtime_ready(void)
{
    if (bare_is_caller())
        return false;
    /* The acquire pairs with the release in make_ready(). The state comes first because reading
     * the gate before its first write would cost a second page fault. */
    while (__atomic_load_n(&state, __ATOMIC_RELAXED) == NOT_STARTED ||
           !__atomic_load_n(&gate.ready, __ATOMIC_ACQUIRE)) {
        if (runtime_is_untraced() || (lane_locals.guard && gate.claimed))
            return false;
        uint64_t mask = signals_block(SIGNALS_ALL);
        guard_raise();
        bool opens = !__atomic_exchange_n(&gate.claimed, 1, __ATOMIC_ACQUIRE);
        bool is_first = state == NOT_STARTED;
        if (opens)
            open_gate_aside(is_first);
        else
            KERNEL(sched_yield);
        guard_lower();
        /* A forked child needs its lane at once, and would block signals again for that. */
        if (opens && !is_first && !attachment.number)
            lane_start_own(mask);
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
    /* Reading a wiped page before its first write would cost a second fault. */
    gate.bare_lock = 0;
    SIGNAL_FENCE();
    if (gate.ready && KERNEL(getpid) != process_pid)
        memset(&gate, 0, offsetof(struct gate, descriptor_turn) + sizeof gate.descriptor_turn);
    if (runtime_ready())
        lane_own();
}

bool runtime_owns_memory(void)
{
    long pid = KERNEL(getpid);
    return lane_process() == process_self && (pid < 0 || pid == process_pid);
}

void runtime_stop(void)
{
    static const uint32_t always_paused = 1;
    __atomic_store_n(&state, UNTRACED, __ATOMIC_SEQ_CST);
    /* Another thread may have seen the gate open, and be about to follow this pointer. */
    gate.paused = &always_paused;
    gate.fast = gate.ready = 0;
    memset(gate.modes, GATE_UNSET, sizeof gate.modes);
}
