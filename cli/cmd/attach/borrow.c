#include "cli/cmd/attach/borrow.h"

#include <elf.h>
#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ptrace.h>
#include <sys/syscall.h>
#include <sys/uio.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

#include "common/base/nanoseconds.h"

#define SEARCH_NS 10000000000U

enum {
    NAP_NS = 200000,
    /* A wait whose timeout would start again is best stopped just after it has begun. */
    WATCH_NS = 250000000,
    JUST_BEGUN_NS = 50000000,
};

static uint64_t longest_pause_ns;
static struct {
    pid_t tid;
    uint64_t ns;
    bool was_blocked;
} latest_return;

static uint64_t now_ns(void)
{
    return nanoseconds_from_kernel(CLOCK_MONOTONIC);
}

uint64_t borrow_longest_pause_ns(void)
{
    return longest_pause_ns;
}

/* Returns the set's size, or 0. */
static size_t transfer(int request, pid_t tid, int set, const void *bytes, size_t size)
{
    struct iovec span = {(void *)bytes, size};
    return ptrace(request, tid, (long)set, &span) ? 0 : span.iov_len;
}

bool borrow_set_registers(const struct borrowed *thread, const struct user_regs_struct *general)
{
    return transfer(PTRACE_SETREGSET, thread->tid, NT_PRSTATUS, general, sizeof *general);
}

bool borrow_set_mask(const struct borrowed *thread, uint64_t mask)
{
    return !ptrace(PTRACE_SETSIGMASK, thread->tid, sizeof mask, &mask);
}

int borrow_wait(const struct borrowed *thread, uint64_t patience_ns)
{
    sigset_t child;
    sigemptyset(&child);
    sigaddset(&child, SIGCHLD);
    for (uint64_t start_ns = now_ns(); now_ns() - start_ns < patience_ns;) {
        int status;
        pid_t found = waitpid(thread->tid, &status, __WALL | WNOHANG);
        if (found)
            return found > 0 && WIFSTOPPED(status) ? status : 0;
        sigtimedwait(&child, NULL, &(struct timespec){.tv_nsec = 100000000});
    }
    return -1;
}

static void let_go(const struct borrowed *thread, int signal_number)
{
    uint64_t pause_ns = now_ns() - thread->stopped_ns;
    /* It fails for a thread that was killed meanwhile, whose parent waits for us to collect it. */
    if (ptrace(PTRACE_DETACH, thread->tid, 0, (long)signal_number))
        borrow_wait(thread, WATCH_NS);
    longest_pause_ns = pause_ns > longest_pause_ns ? pause_ns : longest_pause_ns;
    latest_return.tid = thread->tid;
    latest_return.was_blocked = thread->seen.call != NO_CALL;
    latest_return.ns = now_ns();
}

/* If we die between two of these, the errand's signal frame does the rest. So the step that ends
 * the errand comes last. */
void borrow_return(struct borrowed *thread, int signal_number)
{
    const struct machine_state *state = &thread->state;
    transfer(PTRACE_SETREGSET, thread->tid, state->vector_set, state->vectors, state->vector_bytes);
    borrow_set_mask(thread, state->signal_mask);
    borrow_set_registers(thread, &state->general);
    let_go(thread, signal_number);
}

void borrow_await_resumption(void)
{
    enum { AMPLE_CPU_NS = 1000000 };
    pid_t tid = latest_return.tid;
    uint64_t cpu_ns = tasks_times(tid).cpu_ns;
    while (latest_return.was_blocked && now_ns() - latest_return.ns < WATCH_NS &&
           !tasks_sight(tid).code && tasks_times(tid).cpu_ns < cpu_ns + AMPLE_CPU_NS)
        nanoseconds_sleep(NAP_NS);
}

static bool read_rest_of_state(struct borrowed *thread)
{
    struct machine_state *state = &thread->state;
    state->vector_bytes = 0;
    for (size_t i = 0; i < 2 && !state->vector_bytes; i++) {
        state->vector_set = machine.vector_sets[i];
        state->vector_bytes = transfer(PTRACE_GETREGSET, thread->tid, state->vector_set,
                                       state->vectors, sizeof state->vectors);
    }
    /* In sigsuspend and its like, this is the mask that the call will put back. */
    return state->vector_bytes &&
           !ptrace(PTRACE_GETSIGMASK, thread->tid, sizeof state->signal_mask, &state->signal_mask);
}

/* A stop turns some timed waits into restart_syscall, for which the errand's signal frame needs the
 * first call. The code may not show that: syscall() takes any number, and since glibc 2.41 all
 * waits share one instruction. */
static void recall_first_call(struct borrowed *thread)
{
    enum { THREADS_KEPT = 64 };
    static struct sighting earlier_stops[THREADS_KEPT];
    struct sighting *now = &thread->seen, *earlier = &earlier_stops[thread->tid % THREADS_KEPT];
    if (now->call == SYS_restart_syscall && now->stack == earlier->stack &&
        now->code == earlier->code &&
        !memcmp(now->arguments, earlier->arguments, sizeof now->arguments))
        now->call = earlier->call;
    *earlier = *now;
}

/* Comes first after a stop, so that little time passes in which our death would leave an EINTR. */
static bool read_place(struct borrowed *thread, const struct host *host)
{
    struct user_regs_struct *general = &thread->state.general;
    uint8_t *code = memset(thread->code, 0, sizeof thread->code);
    if (!transfer(PTRACE_GETREGSET, thread->tid, NT_PRSTATUS, general, sizeof *general))
        return false;
    host_read(host, machine_program_counter(general) - sizeof thread->code / 2, code,
              sizeof thread->code);
    thread->seen = machine_sighting(general, &thread->seen, code);
    recall_first_call(thread);
    /* The descriptor is gone even after EINTR, and its number may be another file's by now. */
    if (thread->seen.call != SYS_close)
        machine_hide_interruption(general, &thread->seen);
    return borrow_set_registers(thread, general);
}

/* Returns NULL with the thread stopped, or why it has been let go. */
static const char *try_thread(struct borrowed *thread, const struct safe_point_rules *rules)
{
    if (ptrace(PTRACE_SEIZE, thread->tid, 0, 0))
        return "out of ptrace's reach: another tracer has it, or a security module forbids that";
    /* It may stop well before we run again. */
    thread->stopped_ns = now_ns();
    ptrace(PTRACE_INTERRUPT, thread->tid, 0, 0);
    int status = borrow_wait(thread, UINT64_MAX);
    if (!status)
        return "about to end";
    bool is_event = status >> 16 == PTRACE_EVENT_STOP;
    const char *obstacle = "taking a signal";
    if (read_place(thread, rules->host) && is_event && WSTOPSIG(status) == SIGTRAP)
        obstacle = safe_point_obstacle(rules, thread->tid, &thread->seen, &thread->state.general);
    if (!obstacle && !read_rest_of_state(thread))
        obstacle = "unwilling to show its registers";
    if (obstacle)
        let_go(thread, is_event ? 0 : WSTOPSIG(status));
    return obstacle;
}

static void await_new_wait(struct borrowed *thread, uint64_t until_ns)
{
    if (latest_return.tid == thread->tid && now_ns() - latest_return.ns < JUST_BEGUN_NS)
        return;
    uint64_t turns = tasks_times(thread->tid).turns;
    while (now_ns() < until_ns && tasks_times(thread->tid).turns == turns)
        nanoseconds_sleep(NAP_NS);
    thread->seen = tasks_sight(thread->tid);
}

struct search {
    const struct safe_point_rules *rules;
    uint64_t start_ns;
    const char *obstacle;
};

static bool consider(struct borrowed *thread, struct search *search, enum stop_effect wanted)
{
    thread->seen = tasks_sight(thread->tid);
    enum stop_effect effect = safe_point_effect(thread->tid, &thread->seen);
    if (effect == STOP_HARMS && !search->obstacle)
        search->obstacle = "in a call that a stop would cut short";
    if (effect != wanted || !tasks_status(thread->tid, &thread->status))
        return false;
    if (!strchr("RS", thread->status.state)) {
        search->obstacle = search->obstacle ?: "stopped, or waiting for a disk";
        return false;
    }
    /* The kernel's own threads in a process, such as io_uring's, never run its code. */
    if (!strncmp(thread->status.name, "iou-", 4))
        return false;
    if (effect == STOP_PROLONGS)
        await_new_wait(thread, search->start_ns + WATCH_NS);
    if (safe_point_effect(thread->tid, &thread->seen) == STOP_HARMS)
        return false;
    const char *obstacle = try_thread(thread, search->rules);
    search->obstacle = obstacle ?: search->obstacle;
    return !obstacle;
}

static bool try_each(struct borrowed *thread, struct search *search, const struct pid_list *threads)
{
    for (enum stop_effect wanted = STOP_UNSEEN; wanted < STOP_HARMS; wanted++)
        for (size_t i = 0; i < threads->count; i++) {
            thread->tid = threads->pids[i];
            if (consider(thread, search, wanted))
                return true;
        }
    return false;
}

bool borrow_this_thread(struct borrowed *thread, const struct safe_point_rules *rules, pid_t tid)
{
    struct search search = {.rules = rules};
    thread->tid = tid;
    return consider(thread, &search, STOP_UNSEEN) || consider(thread, &search, STOP_RUNNING);
}

bool borrow_thread(struct borrowed *thread, const struct safe_point_rules *rules)
{
    struct host *host = rules->host;
    struct search search = {.rules = rules, .start_ns = now_ns()};
    for (uint64_t spent_ns = 0; spent_ns < SEARCH_NS; spent_ns = now_ns() - search.start_ns) {
        struct pid_list threads = tasks_threads(host->pid);
        host_free_regions(&host->map);
        host->map = host_regions(host->tid);
        /* An exec leaves our descriptor with the old program's memory, which is gone. */
        bool is_there = host->map.count && pread(host->memory, &(char){0}, 1, 0) != 0;
        bool found = is_there && try_each(thread, &search, &threads);
        free(threads.pids);
        if (found || !is_there)
            return found || host_fail(host, "it has ended, or started another program");
        /* The longer it takes, the less often the program is stopped. */
        nanoseconds_sleep(NAP_NS + spent_ns / 200);
    }
    return host_fail(host,
                     "no thread came to a point where it could be borrowed safely: the last was "
                     "%s; try again, or start it under 'cprof run'",
                     search.obstacle ?: "about to end");
}
