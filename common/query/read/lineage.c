#include "common/query/read/lineage.h"

#include <signal.h>
#include <sys/wait.h>

#include "common/format/identity.h"

enum { ANY_NAMESPACE = 1 }; /* no inode has this number */

/* The latest process to have a pid in a namespace. */
struct holder {
    int32_t pid;
    uint32_t pid_namespace;
    struct lineage *lineage;
    uint32_t processes; /* under ANY_NAMESPACE: how many traced ones have had the pid */
};

struct replay {
    struct scan *scan;
    struct map holders;
};

/* One of the three is set. */
struct step {
    profile_ref ref;
    struct process *process;
    const struct profile_launch *launch;
    const struct profile_fate *fate;
};

static struct holder *holder_of(struct replay *replay, int32_t pid, uint32_t pid_namespace)
{
    struct holder key = {pid, .pid_namespace = pid_namespace};
    return map_get(&replay->holders, replay->scan->scratch, &key, offsetof(struct holder, lineage),
                   sizeof key);
}

static void give_pid(struct replay *replay, struct lineage *lineage, int32_t pid,
                     uint32_t pid_namespace)
{
    struct holder *exact = holder_of(replay, pid, pid_namespace);
    struct holder *any = holder_of(replay, pid, ANY_NAMESPACE);
    if (exact && any)
        exact->lineage = any->lineage = lineage;
}

/* An unknown namespace may be any. */
static struct lineage *find(struct replay *replay, int32_t pid, uint32_t pid_namespace)
{
    const struct holder *exact = holder_of(replay, pid, pid_namespace ?: ANY_NAMESPACE);
    const struct holder *unknown = holder_of(replay, pid, 0);
    if (!pid || !exact || !unknown)
        return NULL;
    bool is_later =
        unknown->lineage && (!exact->lineage || unknown->lineage->id > exact->lineage->id);
    return is_later ? unknown->lineage : exact->lineage;
}

static struct lineage *add_lineage(struct replay *replay, profile_ref ref)
{
    struct scan *scan = replay->scan;
    struct lineage *lineage = list_add_new(&scan->lineages, scan->scratch, sizeof *lineage);
    if (lineage)
        *lineage = (struct lineage){.id = ref, .part = scan};
    return lineage;
}

/* Whether a program that has just loaded the library runs in this process. */
static bool goes_on_as(const struct lineage *lineage, const struct profile_process *entry)
{
    if (!lineage || lineage->reaped ||
        (lineage->seen_ticks && entry->born_ticks > lineage->seen_ticks))
        return false;
    uint32_t state = lineage->last ? lineage->last->entry->state : PROCESS_REPLACED;
    /* An exec by a system call of the program's own leaves its entry running. */
    return lineage->launch || state == PROCESS_REPLACED ||
           (state == PROCESS_RUNNING && entry->born_ticks);
}

static struct lineage *predecessor(struct replay *replay, const struct profile_process *entry)
{
    if (entry->forked || entry->seat)
        return NULL;
    struct lineage *lineage = find(replay, entry->pid, entry->pid_namespace);
    if (goes_on_as(lineage, entry))
        return lineage;
    /* It may have been spawned into a new namespace. */
    lineage = find(replay, entry->outer_pid, 0);
    return lineage && !lineage->last && goes_on_as(lineage, entry) ? lineage : NULL;
}

static void replay_process(struct replay *replay, struct process *process)
{
    const struct profile_process *entry = process->entry;
    struct lineage *lineage = predecessor(replay, entry) ?: add_lineage(replay, process->ref);
    struct holder *any = holder_of(replay, entry->pid, ANY_NAMESPACE);
    if (!lineage || !any)
        return;
    if (lineage->last)
        lineage->last->successor = process;
    else
        lineage->namesakes = any->processes++;
    lineage->last = process;
    /* What was kept from loading the library stays a gap, whatever it goes on to run. */
    struct lineage *untraced = lineage->launch && lineage->launch->state != LAUNCH_STARTED
                                   ? add_lineage(replay, process->ref)
                                   : NULL;
    if (untraced)
        untraced->launch = lineage->launch;
    lineage->launch = NULL;
    lineage->seen_ticks = entry->start_ticks;
    process->lineage = lineage;
    give_pid(replay, lineage, entry->pid, entry->pid_namespace);
    if (entry->outer_pid)
        give_pid(replay, lineage, entry->outer_pid, 0);
}

/* A spawn's pid is unknown until its child has begun, and is never known if the parent dies first.
 */
static bool may_have_arrived(const struct scan *scan, profile_ref ref)
{
    const struct list *all = &scan->processes;
    return all->count && ((const struct process *)all->items[all->count - 1])->ref > ref;
}

static void replay_launch(struct replay *replay, const struct profile_launch *launch,
                          profile_ref ref)
{
    if (launch->state == LAUNCH_SETTLED ||
        (!launch->pid && launch->state == LAUNCH_STARTED && may_have_arrived(replay->scan, ref)))
        return;
    if (launch->seat) {
        struct lineage *own = launch->pid ? add_lineage(replay, ref) : NULL;
        if (own)
            own->launch = launch;
        return;
    }
    uint32_t pid_namespace = identity_of_launch(replay->scan->reader->header, launch).pid_namespace;
    struct lineage *lineage = find(replay, launch->pid, pid_namespace);
    bool is_exec = lineage && !lineage->reaped && !lineage->launch && lineage->last &&
                   lineage->last->entry->state == PROCESS_REPLACED;
    if (!is_exec && !(lineage = add_lineage(replay, ref)))
        return;
    lineage->launch = launch;
    lineage->seen_ticks = launch->ticks;
    if (!is_exec)
        give_pid(replay, lineage, launch->pid, pid_namespace);
}

static void replay_fate(struct replay *replay, const struct profile_fate *fate)
{
    struct lineage *lineage = find(replay, fate->pid, fate->pid_namespace);
    if (!lineage || lineage->reaped)
        return;
    if (fate->kind != FATE_SENT_KILL)
        lineage->reaped = fate;
    else if (!lineage->killed)
        lineage->killed = fate;
    /* Then it was dead before that signal was sent. */
    if (fate->kind == FATE_REAPED &&
        !(WIFSIGNALED(fate->status) && WTERMSIG(fate->status) == SIGKILL))
        lineage->killed = NULL;
}

static bool is_older(const void *a, const void *b, const void *context)
{
    (void)context;
    return ((const struct step *)a)->ref < ((const struct step *)b)->ref;
}

static void add_step(struct scan *scan, struct list *steps, struct step step)
{
    struct step *added = list_add_new(steps, scan->scratch, sizeof step);
    if (added)
        *added = step;
}

void lineage_trace(struct scan *scan)
{
    struct reader *reader = scan->reader;
    struct list steps = {0};
    LIST_EACH (struct process, process, &scan->processes)
        add_step(scan, &steps, (struct step){process->ref, .process = process});
    const struct profile_launch *launch;
    for (profile_ref ref = reader_follow(&reader->header->launches);
         (launch = READER_ENTRY(reader, launch, ref)); ref = launch->next)
        add_step(scan, &steps, (struct step){ref, .launch = launch});
    const struct profile_fate *fate;
    for (profile_ref ref = reader_follow(&reader->header->fates);
         (fate = READER_VISIT(reader, struct profile_fate, ref)); ref = fate->next)
        add_step(scan, &steps, (struct step){ref, .fate = fate});
    list_sort(&steps, scan->scratch, is_older, NULL);
    struct replay replay = {.scan = scan};
    LIST_EACH (const struct step, step, &steps) {
        if (step->process)
            replay_process(&replay, step->process);
        else if (step->launch)
            replay_launch(&replay, step->launch, step->ref);
        else
            replay_fate(&replay, step->fate);
    }
}

struct scan *lineage_first_part(struct scan *scan)
{
    struct scan *first = scan;
    for (struct scan *part = scan; part; part = part->next_annex)
        if (part->first && (!first->first || part->reader->late_ns < first->reader->late_ns))
            first = part;
    return first;
}

static bool starts_sooner(const void *a, const void *b, const void *context)
{
    (void)context;
    return ((const struct process *)a)->start_ns < ((const struct process *)b)->start_ns;
}

/* `process` is the next to have the pid. Only its parent's part has heard how it ended. */
static void join(struct lineage *earlier, const struct process *process)
{
    struct lineage *later = process->lineage;
    if (earlier->part == later->part || earlier->later || later->earlier ||
        earlier->last->entry->state != PROCESS_REPLACED || process->entry->forked)
        return;
    earlier->later = later;
    later->earlier = earlier;
    later->reaped = later->reaped ?: earlier->reaped;
    later->killed = later->killed ?: earlier->killed;
}

void lineage_join_parts(struct scan *scan)
{
    struct list all = {0};
    for (struct scan *part = scan; scan->next_annex && part; part = part->next_annex) {
        LIST_EACH (struct process, process, &part->processes)
            if (!process->entry->seat)
                list_add(&all, scan->scratch, process);
    }
    list_sort(&all, scan->scratch, starts_sooner, NULL);
    struct replay replay = {.scan = scan};
    LIST_EACH (const struct process, process, &all) {
        struct holder *holder = holder_of(&replay, process->entry->pid, ANY_NAMESPACE);
        if (holder && holder->lineage)
            join(holder->lineage, process);
        if (holder)
            holder->lineage = process->lineage;
    }
    const struct process *first = lineage_first_part(scan)->first;
    for (struct lineage *at = first ? first->lineage : NULL; at; at = at->later) {
        at->is_first = true;
        /* Forged moments could close a ring. */
        if (at->later && at->later->is_first)
            at->later = NULL;
    }
}
