#include "preload/core/process.h"

#include "common/kernel.h"
#include "common/pause.h"
#include "preload/core/clock.h"
#include "preload/core/gap.h"
#include "preload/core/intern.h"
#include "preload/core/lane.h"
#include "preload/core/runtime.h"

struct profile_process *process_self;
static struct profile_process unlisted;

/* Under seccomp even getpid may be out of reach, and then the pid is 0. */
static int32_t id_or_zero(long result)
{
    return result < 0 ? 0 : (int32_t)result;
}

static struct profile_process *add(const struct profile_process *model, int32_t parent_pid)
{
    const uint32_t *tree_paused = &runtime_store.header->paused;
    uint32_t was_paused = __atomic_load_n(tree_paused, __ATOMIC_SEQ_CST);
    struct profile_process entry = {
        .pid = id_or_zero(KERNEL(getpid)),
        .parent_pid = parent_pid,
        .paused = model->paused,
        .rank = model->rank,
        .program = model->program,
        .start_ticks = clock_now(),
    };
    profile_ref ref = store_claim(&runtime_store, sizeof entry, PROFILE_REF_UNIT, STORE_DETAIL);
    struct profile_process *process = ref ? runtime_at(ref) : &unlisted;
    *process = entry;
    if (ref)
        store_push(&runtime_store.header->processes, &process->next, ref);
    else
        gap_note_full();
    /* `cprof pause` sets the header and then walks the list, so it may have missed this entry. */
    if (__atomic_load_n(tree_paused, __ATOMIC_SEQ_CST) != was_paused)
        process->paused = !was_paused;
    if (process->paused)
        pause_follow(process, clock_moment_ns(entry.start_ticks));
    return process;
}

void process_start(const char *program, int rank)
{
    struct profile_header *header = runtime_store.header;
    struct profile_process model = {
        .paused = header->paused, .rank = rank, .program = intern_string(program, STORE_DETAIL)};
    process_self = add(&model, id_or_zero(KERNEL(getppid)));
    if (!header->first_pid)
        header->first_pid = process_self->pid;
}

void process_forked(void)
{
    process_self = add(process_self, process_self->pid);
}

struct profile_process *process_borrowing_child(void)
{
    if (!process_is_listed(process_self))
        return NULL;
    struct profile_process *child = add(process_self, process_current()->pid);
    return process_is_listed(child) ? child : NULL;
}

struct profile_process *process_current(void)
{
    const struct lane *lane = lane_locals.own;
    if (lane && lane->borrowed)
        return lane->process ? lane->process : &unlisted;
    return process_self;
}

bool process_is_listed(const struct profile_process *process)
{
    return process && process != &unlisted;
}

bool process_is_first(void)
{
    return process_self->pid == runtime_store.header->first_pid;
}

void process_set_state(enum process_state state, int exit_status)
{
    struct profile_process *process = process_current();
    process->exit_status = exit_status;
    process->end_ticks = state == PROCESS_RUNNING ? 0 : clock_now();
    clock_refine(process->end_ticks);
    /* Pairs with a reader's acquire of the state: an ended process has its end. */
    __atomic_store_n(&process->state, state, __ATOMIC_RELEASE);
}
