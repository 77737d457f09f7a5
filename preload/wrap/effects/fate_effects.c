/* A process that is killed cannot note its own end, but whoever kills it or waits for it can. A
 * wait gives only the latest moment at which the child can have died, so what showed it to be alive
 * before that is noted too. */
#include "preload/wrap/effects/fate_effects.h"

#include <errno.h>
#include <signal.h>
#include <sys/wait.h>

#include "common/base/kernel.h"
#include "preload/profile/clock.h"
#include "preload/profile/mapping.h"
#include "preload/profile/takeover.h"
#include "preload/thread/lane.h"
#include "preload/wrap/call/call.h"

enum { ANY_CHILD = -1, ANY_END = 0, SIGNS = 8 };

/* A wait that took this long was asleep, and the child's end woke it. */
enum { ASLEEP_NS = 1000000 };

/* The child lived until `ticks` if `signal` turns out to have ended it. Few are kept, and threads
 * may overwrite each other's: without its sign, a life is marked "at least". */
static struct sign {
    int pid, signal;
    uint64_t ticks;
} signals_sent[SIGNS + 1], polls[SIGNS + 1];

static struct sign *sign_for(struct sign *signs, int pid)
{
    return &signs[pid > 0 ? pid % SIGNS : SIGNS];
}

static uint64_t last_known_alive(int pid, int signal)
{
    const struct sign signs[] = {*sign_for(signals_sent, pid), *sign_for(signals_sent, ANY_CHILD),
                                 *sign_for(polls, pid), *sign_for(polls, ANY_CHILD)};
    uint64_t ticks = 0;
    for (const struct sign *sign = signs; sign < signs + sizeof signs / sizeof *signs; sign++)
        if ((sign->pid == pid || sign->pid == ANY_CHILD) &&
            (sign->signal == signal || sign->signal == ANY_END) && sign->ticks > ticks)
            ticks = sign->ticks;
    return ticks;
}

/* A crowded run keeps enough for the processes that have entries of their own. */
static bool is_worth_keeping(const struct profile_fate *fate)
{
    enum { MOST_IN_CROWD = 16384 };
    uint32_t *kept = &mapping_store.header->crowd.fates;
    if (!crowd_has_formed())
        return true;
    if (fate->kind != FATE_SENT_KILL &&
        takeover_note_gone(fate->pid, lane_process()->pid_namespace, fate->gone_ticks))
        return false;
    return SHARED(*kept) < MOST_IN_CROWD && __atomic_add_fetch(kept, 1, __ATOMIC_RELAXED);
}

static void add_fate(struct profile_fate fate)
{
    if (!is_worth_keeping(&fate))
        return;
    profile_ref ref = store_claim(&mapping_store, sizeof fate, PROFILE_REF_UNIT, STORE_DETAIL);
    if (!ref)
        return;
    struct profile_fate *added = mapping_at(ref);
    *added = fate;
    added->pid_namespace = lane_process()->pid_namespace;
    store_push(&mapping_store.header->fates, &added->next, ref);
}

static void note_kill(int pid, uint64_t ticks)
{
    add_fate((struct profile_fate){
        .kind = FATE_SENT_KILL, .pid = pid, .alive_ticks = ticks, .gone_ticks = ticks});
}

/* What a call of the wait family asked and was told. */
struct answer {
    int wanted; /* a pid, ANY_CHILD, or 0 for another choice of children */
    int options;
    int pid; /* 0 if no child was ready */
    enum { CHILD_LIVES, CHILD_ENDED, CHILD_NOT_ASKED } news;
    int status;
};

static struct answer answer_of_waitid(const long *arguments)
{
    const siginfo_t *info = (const siginfo_t *)arguments[2];
    idtype_t type = (idtype_t)arguments[0];
    struct answer answer = {.options = (int)arguments[3]};
    if (!info)
        return answer;
    if (answer.options & WEXITED)
        answer.wanted = type == P_PID ? (int)arguments[1] : type == P_ALL ? ANY_CHILD : 0;
    answer.pid = info->si_pid;
    if (info->si_code == CLD_EXITED || info->si_code == CLD_KILLED || info->si_code == CLD_DUMPED)
        answer.news = CHILD_ENDED;
    answer.status = info->si_code == CLD_EXITED ? W_EXITCODE(info->si_status, 0) : info->si_status;
    return answer;
}

static struct answer answer_of(const struct wrap_call *call)
{
    uint32_t op = call->probe.op;
    if (op == CATALOG_waitid)
        return answer_of_waitid(call->arguments);
    bool takes_pid = op == CATALOG_waitpid || op == CATALOG_wait4;
    int wanted = takes_pid ? (int)call->arguments[0] : ANY_CHILD;
    const int *status = (const int *)call->arguments[takes_pid];
    struct answer answer = {.wanted = wanted >= ANY_CHILD ? wanted : 0,
                            .options = op == CATALOG_wait ? 0 : (int)call->arguments[takes_pid + 1],
                            .pid = (int)call->value};
    if (answer.pid && status) {
        answer.status = *status;
        answer.news = WIFEXITED(*status) || WIFSIGNALED(*status) ? CHILD_ENDED : CHILD_LIVES;
    } else if (answer.pid && KERNEL(kill, answer.pid, 0) == -ESRCH) {
        answer.news = CHILD_NOT_ASKED;
    }
    return answer;
}

static void after_wait(const struct wrap_call *call)
{
    struct answer answer = answer_of(call);
    if (!answer.pid && answer.wanted)
        *sign_for(polls, answer.wanted) = (struct sign){answer.wanted, ANY_END, call->begun_ticks};
    if (!answer.pid || answer.news == CHILD_LIVES)
        return;
    uint64_t now = clock_now();
    bool slept = !(answer.options & WNOHANG) && clock_to_ns(now - call->begun_ticks) > ASLEEP_NS;
    int signal = WIFSIGNALED(answer.status) ? WTERMSIG(answer.status) : ANY_END;
    add_fate((struct profile_fate){
        .kind = answer.news == CHILD_ENDED ? FATE_REAPED : FATE_GONE,
        .pid = answer.pid,
        .alive_ticks = slept ? now : last_known_alive(answer.pid, signal),
        .gone_ticks = now,
        .status = answer.status,
    });
}

void fate_effects_before(struct wrap_call *call)
{
    call->begun_ticks = clock_now();
    int pid = (int)call->arguments[0], own = lane_process()->pid;
    /* There will be no afterwards, but a namespace's first process cannot kill itself. */
    if (call->row->effect == DOES_SIGNAL && (int)call->arguments[1] == SIGKILL && own != 1 &&
        (!pid || pid == own))
        note_kill(own, call->begun_ticks);
}

void fate_effects_after(const struct wrap_call *call, bool succeeded)
{
    if (!succeeded)
        return;
    int pid = (int)call->arguments[0], signal = (int)call->arguments[1];
    if (call->row->effect == DOES_REAP)
        after_wait(call);
    else if (signal == SIGKILL && pid > 1)
        note_kill(pid, call->begun_ticks);
    else if (signal && signal != SIGCONT) /* which follows a signal to a job that may be stopped */
        *sign_for(signals_sent, pid) =
            (struct sign){pid > 0 ? pid : ANY_CHILD, signal, call->begun_ticks};
}
