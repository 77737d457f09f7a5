#include "common/query/read/threads.h"

#include "common/query/figures.h"
#include "common/query/overview/breakdown.h"
#include "common/query/overview/worker_pools.h"
#include "common/query/read/decode.h"
#include "common/query/read/pauses.h"

/* With more threads than this, like ones share a group. */
enum { CROWD = 6 };

bool threads_are_crowded(const struct scan *scan)
{
    if (scan->report->request.many)
        return true;
    size_t lanes = 0;
    for (const struct scan *part = scan; part; part = part->next_annex) {
        LIST_EACH (const struct process, process, &part->processes)
            lanes += process->lanes.count;
    }
    return lanes > CROWD;
}

/* "worker-12" and "worker-7" are alike. */
static size_t stem_size(const char *name)
{
    size_t size = strlen(name);
    while (size && strchr("0123456789", name[size - 1]))
        size--;
    while (size && strchr(" -_#:./", name[size - 1]))
        size--;
    return size ? size : strlen(name);
}

static struct thread_group *group_of(struct scan *scan, const struct thread *thread, bool crowded)
{
    struct thread_group key = {thread->program, thread->name, .pid = thread->pid,
                               .tid = thread->tid, .namesakes = crowded ? 0 : thread->namesakes};
    if (thread->tid == thread->pid && thread->tid)
        key.name = "main";
    else if (crowded && thread->name != thread->program)
        key.name = names_text(scan->names, thread->name, stem_size(thread->name));
    if (crowded)
        key.pid = key.tid = 0;
    return map_get(&scan->report->groups, scan->report->pool, &key,
                   offsetof(struct thread_group, threads), sizeof key);
}

/* Low enough that many may be added. */
static uint64_t sane_ns(uint64_t ns)
{
    return ns >> 56 ? 0 : ns;
}

static void date_thread(struct scan *scan, const struct lane *lane, struct thread *thread)
{
    const struct profile_thread *entry = lane->entry;
    bool ended = entry->flags & THREAD_ENDED && entry->end_ticks;
    uint64_t start_ns = reader_moment(scan->reader, entry->start_ticks);
    uint64_t end_ns = ended ? reader_moment(scan->reader, entry->end_ticks) : lane->process->end_ns;
    thread->start_ns = scan->reader->header->start_realtime_ns + start_ns;
    thread->lifetime_ns =
        (end_ns > start_ns ? end_ns - start_ns : 0) + reader_ns(scan->reader, entry->merged_ticks);
    thread->paused_ns = pauses_of_lane(scan, lane, ended);
    if (thread->paused_ns > thread->lifetime_ns)
        thread->paused_ns = thread->lifetime_ns;
    thread->lifetime_ns -= thread->paused_ns;
    thread->life = ended ? LIFE_EXITED : lane->process->life;
    thread->end_is_guess = !ended && lane->process->end_is_guess;
}

/* What the kernel had counted before cprof was loaded, and no earlier program of the process has.
 * That of the first program is from before the run. */
static uint64_t take_loading_ns(const struct scan *scan, const struct lane *lane, uint64_t cpu_ns)
{
    const struct process *process = lane->process;
    uint64_t earlier_ns = sane_ns(lane->entry->earlier_cpu_ns);
    const struct lineage *earlier = process->lineage->earlier;
    uint64_t counted_ns = process->lineage->main_cpu_ns ?: earlier ? earlier->main_cpu_ns : 0;
    process->lineage->main_cpu_ns = earlier_ns + cpu_ns;
    bool is_whole = (process != scan->first || earlier) && !process->entry->pause_start_ns;
    return is_whole && earlier_ns > counted_ns ? earlier_ns - counted_ns : 0;
}

static void take_totals(struct scan *scan, const struct lane *lane, struct thread *thread)
{
    const struct profile_thread *entry = lane->entry;
    thread->has_totals = entry->flags & THREAD_HAS_TOTALS;
    thread->runnable_ns = sane_ns(entry->runnable_ns) ?: entry->cpu_wait_us * 1000UL;
    if (!thread->has_totals)
        return;
    thread->cpu_ns = sane_ns(entry->cpu_ns);
    thread->major_faults = entry->major_faults;
    if (thread->tid == thread->pid)
        thread->loading_ns = take_loading_ns(scan, lane, thread->cpu_ns);
    thread->cpu_ns += thread->loading_ns;
    thread->lifetime_ns += thread->loading_ns;
    scan->report->cpu_ns += thread->cpu_ns;
    scan->report->has_totals = true;
}

static void describe_process(struct scan *scan, const struct profile_process *entry,
                             struct thread *thread)
{
    thread->is_forked = entry->forked;
    thread->is_crowd = entry->merged;
    if (thread->is_crowd)
        return;
    size_t size;
    profile_ref ref = reader_follow(&entry->title);
    const char *title = ref ? reader_text(scan->reader, ref, &size) : NULL;
    thread->title = title ? names_text(scan->names, title, strnlen(title, size)) : NULL;
    thread->command = decode_text(scan, entry->command);
}

static struct thread *add_thread(struct scan *scan, const struct lane *lane, bool crowded)
{
    struct report *report = scan->report;
    const struct profile_thread *entry = lane->entry;
    struct thread *thread = report->request.want & WANT_THREADS
                                ? list_add_new(&report->threads, report->pool, sizeof *thread)
                                : pool_take(scan->scratch, sizeof *thread);
    if (!thread)
        return NULL;
    *thread = (struct thread){
        .name =
            decode_text(scan, reader_follow(&entry->given_name))
                ?: names_text(scan->names, entry->name, strnlen(entry->name, sizeof entry->name)),
        .program = decode_text(scan, lane->process->entry->program),
        .host = decode_text(scan, scan->reader->header->host),
        .pid = lane->process->entry->pid,
        .tid = entry->tid,
        .namesakes = lane->process->lineage->namesakes,
        .rank = lane->process->rank,
        .index = entry->index,
        .count = entry->merged + 1UL,
    };
    if (!thread->name[0] && thread->program)
        thread->name = thread->program;
    describe_process(scan, lane->process->entry, thread);
    thread->serial = ++report->last_serial;
    thread->replaced = thread->tid == thread->pid && process_is_replaced(lane->process);
    if (thread->tid == thread->pid)
        thread->replaced_count = least_of(
            thread->replaced + (uint64_t)lane->process->entry->merged_replaced, thread->count);
    report->thread_count += thread->count - thread->replaced_count;
    date_thread(scan, lane, thread);
    take_totals(scan, lane, thread);
    if (report->request.want & WANT_OVERVIEW)
        thread->group = group_of(scan, thread, crowded);
    return thread;
}

struct owner {
    int64_t tid;
    struct thread *thread;
};

/* The kernel counts throttling for a whole cgroup, and as runnable time for each thread. */
static void share_throttling(struct scan *scan, const struct process *process, struct list *threads)
{
    uint64_t throttled_ns = sane_ns(process->entry->throttled_ns), runnable_ns = 0;
    if (!throttled_ns)
        return;
    scan->report->cgroup = decode_text(scan, process->entry->cgroup);
    LIST_EACH (const struct thread, thread, threads)
        runnable_ns += thread->runnable_ns;
    LIST_EACH (struct thread, thread, threads)
        thread->throttled_ns = part_of(thread->runnable_ns, throttled_ns, runnable_ns);
}

static bool is_of_earlier_thread(const void *a, const void *b, const void *context)
{
    (void)context;
    const struct thread *left = ((const struct lane *)a)->thread;
    const struct thread *right = ((const struct lane *)b)->thread;
    return left && right && left->serial < right->serial;
}

void threads_find(struct scan *scan, struct process *process, bool crowded, struct list *threads)
{
    struct map owners = {0};
    LIST_EACH (struct lane, lane, &process->lanes) {
        int64_t tid = lane->entry->tid;
        struct owner *owner = map_get(&owners, scan->scratch, &tid, sizeof tid, sizeof *owner);
        if (!owner)
            continue;
        if (!owner->thread || !(lane->entry->flags & THREAD_INTERRUPTS)) {
            owner->thread = add_thread(scan, lane, crowded);
            if (owner->thread)
                list_add(threads, scan->scratch, owner->thread);
        }
        lane->thread = owner->thread;
    }
    /* A row counts its threads as they change, so a signal handler's lane follows its thread's. */
    list_sort(&process->lanes, scan->scratch, is_of_earlier_thread, NULL);
    share_throttling(scan, process, threads);
}

void threads_add_to_group(struct report *report, struct thread *thread)
{
    /* One call may have spanned several pauses, and only the latest is known. */
    if (thread->paused_ns && thread->lifetime_ns < thread->work_ns + thread->idle_ns)
        thread->lifetime_ns = thread->work_ns + thread->idle_ns;
    if (thread->lifetime_ns > thread->idle_ns)
        report->busy_ns += thread->lifetime_ns - thread->idle_ns;
    struct thread_group *group = thread->group;
    if (!group)
        return;
    if (!group->threads) {
        group->first_pid = thread->pid;
        group->first_tid = thread->tid;
    }
    group->threads += thread->count - thread->replaced_count;
    group->replaced += thread->replaced_count;
    group->lifetime_ns += thread->lifetime_ns;
    group->end_is_guess |= thread->end_is_guess;
    group->calls += thread->calls;
    group->work_ns += thread->work_ns;
    group->idle_ns += thread->idle_ns;
    group->allocator.calls += thread->allocator.calls;
    group->allocator.bytes += thread->allocator.bytes;
    group->annotated_ns += thread->annotated_ns;
    group->cpu_ns += thread->cpu_ns;
    group->runnable_ns += thread->runnable_ns;
    group->throttled_ns += thread->throttled_ns;
    group->major_faults += thread->major_faults;
    group->has_totals |= thread->has_totals;
    worker_pools_add(report, thread,
                     names_text(&report->names, thread->name, stem_size(thread->name)));
}

/* A thread that computes between calls is as busy as one that works inside them. */
static bool is_busier(const void *a, const void *b, const void *context)
{
    (void)context;
    const struct thread_group *left = a, *right = b;
    if (thread_group_active_ns(left) != thread_group_active_ns(right))
        return thread_group_active_ns(left) > thread_group_active_ns(right);
    return left->calls > right->calls;
}

void threads_finish_groups(struct report *report)
{
    LIST_EACH (const struct row, row, &report->overview.rows.entries)
        list_add(&row->key.group->rows, report->pool, row);
    LIST_EACH (struct thread_group, group, &report->groups.entries) {
        group->threads = group->threads ?: group->replaced;
        breakdown_settle(report, group);
    }
    list_sort(&report->groups.entries, report->pool, is_busier, NULL);
}
