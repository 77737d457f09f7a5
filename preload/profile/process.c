#include "preload/profile/process.h"

#include <sys/auxv.h>

#include "common/base/kernel.h"
#include "common/format/identity.h"
#include "common/format/pause.h"
#include "preload/profile/clock.h"
#include "preload/profile/gap.h"
#include "preload/profile/gate.h"
#include "preload/profile/intern.h"
#include "preload/profile/launches.h"
#include "preload/profile/mapping.h"
#include "preload/profile/takeover.h"
#include "preload/profile/title.h"

struct profile_process *process_self;
int32_t process_pid;
struct profile_process process_unlisted;
static bool is_first;

/* Under seccomp even getpid may be out of reach, and then the pid is 0. */
static int32_t id_or_zero(long result)
{
    return result < 0 ? 0 : (int32_t)result;
}

static uint32_t tree_is_paused(void)
{
    return __atomic_load_n(&mapping_store.header->paused, __ATOMIC_SEQ_CST);
}

static void note_pid(int32_t pid)
{
    int32_t *highest = &mapping_store.header->highest_pid;
    int32_t known = __atomic_load_n(highest, __ATOMIC_RELAXED);
    while (known < pid && !__atomic_compare_exchange_n(highest, &known, pid, true, __ATOMIC_RELAXED,
                                                       __ATOMIC_RELAXED)) {
    }
}

static struct profile_process *add_entry(const struct profile_process *entry, struct seat *seat)
{
    profile_ref ref = store_claim(&mapping_store, sizeof *entry, PROFILE_REF_UNIT, STORE_DETAIL);
    struct profile_process *process = ref ? mapping_at(ref) : &process_unlisted;
    *process = *entry;
    if (!ref) {
        gap_note_full();
        return process;
    }
    process->command = title_command();
    process->seat = seat ? mapping_ref(seat) : 0;
    store_push(&mapping_store.header->processes, &process->next, ref);
    if (seat)
        seat->object = ref;
    else
        crowd_count_entry();
    return process;
}

/* `was_paused` is the tree's state from before the entry's own was chosen. */
static struct profile_process *add(const struct profile_process *entry, uint32_t was_paused,
                                   bool may_share)
{
    note_pid(entry->pid);
    struct seat *seat = may_share && crowd_has_formed() ? takeover_seat(entry) : NULL;
    struct profile_process *process =
        seat && seat->object ? takeover_enter(seat, entry) : add_entry(entry, seat);
    /* `cprof pause` sets the header and then walks the list, so it may have missed this entry. */
    if (tree_is_paused() != was_paused)
        process->paused = !was_paused;
    if (process->paused)
        pause_follow(process, clock_moment_ns(entry->start_ticks));
    return process;
}

/* One of the latest launches, if it is of this pid, and so recent that the kernel's start time,
 * which has steps of 10 ms, could not tell this process from another. */
static const struct profile_launch *recent_launch(const struct profile_process *entry)
{
    enum { RECENT_NS = 10000000 };
    const struct profile_launch *launch =
        launches_seated(entry->pid, SHARED(mapping_store.header->first_pid_namespace))
            ?: launches_recent(entry->pid);
    return launch && launch->ticks + clock_from_ns(RECENT_NS) > entry->start_ticks ? launch : NULL;
}

/* An exec keeps the namespace. Pids start anew in each, so low ones may well be in use in two. */
static uint32_t pid_namespace_of(const struct profile_process *entry)
{
    enum { LOW_PIDS = 300 };
    const struct profile_launch *launch = entry->pid > LOW_PIDS ? recent_launch(entry) : NULL;
    uint32_t first = SHARED(mapping_store.header->first_pid_namespace);
    return launch && first && launch->pid_namespace == first ? first : identity_pid_namespace();
}

/* Whether it may have been launched before the run became crowded. Only an entry that lasts can
 * settle such a launch. A spawn's pid is 0 at first, and so that is looked for first. A launch that
 * is no longer among the latest has left the doubt that gives born_ticks. */
static bool may_predate_crowd(const struct profile_process *entry)
{
    enum { LONGEST_LOADING_S = 10 };
    uint64_t since_ticks = SHARED(mapping_store.header->crowd.since_ticks);
    return entry->start_ticks < since_ticks + LONGEST_LOADING_S * clock_from_ns(1000000000) &&
           ((entry->born_ticks && entry->born_ticks < since_ticks) || launches_recent(0) ||
            launches_recent(entry->pid));
}

/* Asking /proc would be a noticeable part of a short life, so it is left for when there is doubt
 * whether an earlier entry with this pid is of this process. */
static uint64_t earliest_birth(const struct profile_process *entry)
{
    if (entry->pid > __atomic_load_n(&mapping_store.header->highest_pid, __ATOMIC_RELAXED) ||
        recent_launch(entry))
        return 0;
    clock_refine(entry->start_ticks);
    uint64_t age = clock_from_ns(identity_age_ns());
    age += age / 16; /* for the error of the counter's rate */
    return !age ? 0 : age < entry->start_ticks ? entry->start_ticks - age : 1;
}

/* Whether an exec in the run's first process began this program. */
static bool continues_first(const struct profile_process *entry)
{
    const struct profile_header *header = mapping_store.header;
    bool elsewhere = entry->pid_namespace && header->first_pid_namespace &&
                     entry->pid_namespace != header->first_pid_namespace;
    return entry->pid == header->first_pid && !elsewhere &&
           entry->born_ticks <= header->start_ticks;
}

void process_start(const char *program, int rank)
{
    struct profile_header *header = mapping_store.header;
    struct profile_process entry = {
        .pid = id_or_zero(KERNEL(getpid)),
        .parent_pid = id_or_zero(KERNEL(getppid)),
        .paused = tree_is_paused(),
        .rank = rank,
        .program = intern_string(program, STORE_DETAIL),
        .start_ticks = clock_now(),
        .uid = (uint32_t)getauxval(AT_EUID),
    };
    entry.pid_namespace = pid_namespace_of(&entry);
    /* A parent in another namespace shows as 0. */
    entry.outer_pid = entry.parent_pid ? 0 : identity_outer_pid();
    entry.born_ticks = earliest_birth(&entry);
    process_pid = entry.pid;
    title_start();
    bool may_share = crowd_has_formed() && !continues_first(&entry) && !may_predate_crowd(&entry);
    process_self = add(&entry, entry.paused, may_share);
    launches_note_joined(&entry);
    if (!header->first_pid) {
        header->first_pid = entry.pid;
        header->first_pid_namespace = entry.pid_namespace;
    }
    is_first = continues_first(&entry);
}

/* Also gives its pid, as the kernel did. */
static struct profile_process *add_child(const struct profile_process *parent, int32_t *pid)
{
    uint32_t was_paused = tree_is_paused();
    struct profile_process entry = {
        .pid = id_or_zero(KERNEL(getpid)),
        .parent_pid = parent->pid,
        .paused = process_self->paused,
        .rank = process_self->rank,
        .program = process_self->program,
        .start_ticks = clock_now(),
        .uid = process_self->uid,
        .pid_namespace = parent->pid_namespace,
        .forked = true,
    };
    /* A child that can see its parent is in the same namespace, which spares it a look at /proc. */
    if (KERNEL(getppid) != parent->pid) {
        entry.pid_namespace = identity_pid_namespace();
        if (entry.pid_namespace != parent->pid_namespace)
            entry.outer_pid = identity_outer_pid();
    }
    *pid = entry.pid;
    return add(&entry, was_paused, true);
}

void process_forked(void)
{
    is_first = false;
    clock_follow_namespace();
    process_self = add_child(process_self, &process_pid);
}

struct profile_process *process_borrowing_child(const struct profile_process *parent)
{
    if (!process_is_listed(process_self))
        return NULL;
    struct profile_process *child = add_child(parent, &(int32_t){0});
    return process_is_listed(child) ? child : NULL;
}

static struct profile_process *add_sequel(const struct profile_process *shared)
{
    struct profile_process entry = {
        .pid = process_pid,
        .parent_pid = shared->parent_pid,
        .paused = shared->paused,
        .rank = shared->rank,
        .program = shared->program,
        .start_ticks = clock_now(),
        .skips_io = shared->skips_io,
        .uid = shared->uid,
        .pid_namespace = shared->pid_namespace,
        .forked = shared->forked,
    };
    return add(&entry, tree_is_paused(), false);
}

bool process_leave_crowd(bool can_move)
{
    struct profile_process *shared = process_self;
    if (!shared->seat || (shared->merged && !can_move) ||
        !crowd_is_heavy(shared->start_ticks, clock_now()))
        return false;
    crowd_count_heavy();
    if (!shared->merged) {
        ((struct seat *)mapping_at(shared->seat))->object = 0;
        shared->seat = 0;
        return false;
    }
    struct profile_process *own = add_sequel(shared);
    if (!process_is_listed(own))
        return false;
    /* The seat stays this process's while it lives, so what still points there does no harm. */
    process_set_state(shared, PROCESS_REPLACED, 0);
    process_self = own;
    gate.paused = &own->paused;
    return true;
}

bool process_is_listed(const struct profile_process *process)
{
    return process && process != &process_unlisted;
}

bool process_is_first(void)
{
    return is_first;
}

void process_set_state(struct profile_process *process, enum process_state state, int exit_status)
{
    title_refresh(process);
    process->exit_status = exit_status;
    process->end_ticks = state == PROCESS_RUNNING ? 0 : clock_now();
    clock_refine(process->end_ticks);
    /* Pairs with a reader's acquire of the state: an ended process has its end. */
    __atomic_store_n(&process->state, state, __ATOMIC_RELEASE);
    takeover_note_state(process);
}
