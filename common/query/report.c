/* Takes each profile through the scan, thread by thread, and puts the whole in order. */
#include <string.h>

#include "common/query/scan.h"
#include "common/rank.h"

/* With more threads than this, like ones share a group. */
enum { CROWD = 6 };

/* Keeps the evidence from growing with the number of profiles. */
enum { MERGED_EVIDENCE_ROWS = 8192 };

void report_start(struct report *report, struct pool *pool, const struct report_request *request)
{
    *report = (struct report){
        .request = *request,
        .pool = pool,
        .names = {.pool = pool},
        .table = {.by = request->by, .ranks = true, .histograms = true},
        .overview = {.by = BY_GROUP, .histograms = true},
        .functions = {.ranks = true, .histograms = true},
        .subjects = {.by = BY_GROUP | BY_FILE | BY_LOCK},
        .evidence = {.by = BY_GROUP | BY_FILE | BY_LOCK | BY_ERROR,
                     .limit = request->many ? MERGED_EVIDENCE_ROWS : 0},
        .rank = -1,
    };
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
    else if (crowded)
        key.name = names_text(scan->names, thread->name, stem_size(thread->name));
    if (crowded)
        key.pid = key.tid = 0;
    return map_get(&scan->report->groups, scan->report->pool, &key,
                   offsetof(struct thread_group, threads), sizeof key);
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

static bool is_replaced(const struct process *process)
{
    return process->successor || process->entry->state == PROCESS_REPLACED;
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
        .name = names_text(scan->names, entry->name, strnlen(entry->name, sizeof entry->name)),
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
    thread->serial = ++report->last_serial;
    thread->replaced = thread->tid == thread->pid && is_replaced(lane->process);
    report->thread_count += thread->replaced ? 0 : thread->count;
    date_thread(scan, lane, thread);
    if (report->request.want & WANT_OVERVIEW)
        thread->group = group_of(scan, thread, crowded);
    return thread;
}

struct owner {
    int64_t tid;
    struct thread *thread;
};

/* Gives each lane its thread, and lists the threads. */
static void add_threads(struct scan *scan, struct process *process, bool crowded,
                        struct list *threads)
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
}

static void add_to_group(struct report *report, struct thread *thread)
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
    *(thread->replaced ? &group->replaced : &group->threads) += thread->count;
    group->lifetime_ns += thread->lifetime_ns;
    group->end_is_guess |= thread->end_is_guess;
    group->calls += thread->calls;
    group->work_ns += thread->work_ns;
    group->idle_ns += thread->idle_ns;
    group->allocator.calls += thread->allocator.calls;
    group->allocator.bytes += thread->allocator.bytes;
    group->annotated_ns += thread->annotated_ns;
}

static void add_process(struct scan *scan, struct process *process, bool crowded)
{
    struct list threads = {0};
    add_threads(scan, process, crowded, &threads);
    if (scan->scratch->exhausted || scan->report->pool->exhausted)
        return;
    bool slowest = scan->report->request.want & WANT_SLOWEST;
    LIST_EACH (struct lane, lane, &process->lanes) {
        scan->report->cpu_wait_ns += lane->entry->cpu_wait_us * 1000UL;
        tally_lane(scan, lane);
        events_add_lane(scan, lane);
        if (slowest)
            slowest_add_lane(scan, lane);
    }
    if (slowest)
        slowest_add_frames(scan, process);
    unfinished_add_process(scan, process);
    LIST_EACH (struct thread, thread, &threads)
        add_to_group(scan->report, thread);
}

static void describe_first_profile(struct scan *scan, const char *path)
{
    struct report *report = scan->report;
    const struct profile_header *header = scan->reader->header;
    report->path = names_string(scan->names, path);
    report->host = decode_text(scan, header->host);
    report->rank = header->rank;
    report->start_ns = header->start_realtime_ns;
    report->life = LIFE_EXITED;
    if (!scan->first)
        return;
    report->pid = scan->first->entry->pid;
    /* After an exec, the last program names the process and says how it ended. */
    const struct process *last = scan->first->lineage->last;
    report->program = decode_text(scan, last->entry->program);
    report->life = last->life;
    report->end_is_guess = last->end_is_guess;
    report->exit_status =
        header->waited_status ? (uint8_t)(header->waited_status - 1) : last->entry->exit_status;
}

static bool is_of_another_job(struct report *report, const struct profile_header *header,
                              const char *job)
{
    int64_t rank = header->rank;
    if (rank < 0 || report->rank < 0)
        return false;
    return job != report->job || header->rank_count != report->rank_count ||
           (!rank_job_is_one_launch(job) && map_find(&report->ranks, &rank, sizeof rank));
}

static void describe_run(struct scan *scan, const char *path)
{
    struct report *report = scan->report;
    const struct profile_header *header = scan->reader->header;
    const char *job = decode_text(scan, header->job);
    if (!report->profiles++) {
        describe_first_profile(scan, path);
        report->job = job;
    } else if (is_of_another_job(report, header, job)) {
        report_gap(report, GAP_NAME_OTHER_JOB, "the files named",
                   "they are from more than one job, and all are merged; name their folder to "
                   "read only the newest",
                   1);
    }
    if (header->start_realtime_ns < report->start_ns)
        report->start_ns = header->start_realtime_ns;
    if (header->rank_count > report->rank_count)
        report->rank_count = header->rank_count;
    if (header->timing <= TIMING_OFF && header->timing > report->timing)
        report->timing = header->timing;
    LIST_EACH (const struct process, process, &scan->processes) {
        report->process_count += !is_replaced(process);
        if (process->end_ns > report->elapsed_ns)
            report->elapsed_ns = process->end_ns;
        if (process->life == LIFE_RUNNING && !scan->reader->ending_pid) {
            report->life = LIFE_RUNNING;
            report->end_is_guess = false;
        }
    }
}

void report_add(struct report *report, struct reader *reader, const char *path)
{
    struct scan scan = {report, reader, &report->names, .scratch = reader->pool};
    survey_profile(&scan);
    describe_run(&scan, path);
    pauses_add_profile(&scan);
    size_t lanes = 0;
    LIST_EACH (const struct process, process, &scan.processes)
        lanes += process->lanes.count;
    for (size_t i = 0; i < scan.processes.count; i++) {
        struct process *process = scan.processes.items[i];
        const struct process *next =
            i + 1 < scan.processes.count ? scan.processes.items[i + 1] : NULL;
        add_process(&scan, process, report->request.many || lanes > CROWD);
        if (process->rank >= 0)
            ranks_add_process(&scan, process, !next || next->rank != process->rank);
    }
    tally_spills(&scan);
    gaps_add_profile(&scan, path);
    report->pool->exhausted |= reader->pool->exhausted;
}

/* A thread that computes between calls is as busy as one that works inside them. */
static bool is_busier(const void *a, const void *b, const void *context)
{
    (void)context;
    const struct thread_group *left = a, *right = b;
    if (thread_group_busy_ns(left) != thread_group_busy_ns(right))
        return thread_group_busy_ns(left) > thread_group_busy_ns(right);
    return left->calls > right->calls;
}

void report_finish(struct report *report)
{
    if (report->paused_ns > report->elapsed_ns)
        report->paused_ns = report->elapsed_ns;
    size_t ranks = report->ranks.entries.count;
    table_finish(&report->table, report->pool, ranks);
    table_finish(&report->overview, report->pool, ranks);
    table_finish(&report->functions, report->pool, ranks);
    table_regroup(&report->subjects, report->pool, &report->evidence);
    LIST_EACH (const struct row, row, &report->table.rows.entries) {
        if (row->key.lock)
            names_lock(&report->names, row->key.lock);
    }
    LIST_EACH (const struct row, row, &report->overview.rows.entries)
        list_add(&row->key.group->rows, report->pool, row);
    LIST_EACH (struct thread_group, group, &report->groups.entries)
        group->threads = group->threads ?: group->replaced;
    list_sort(&report->groups.entries, report->pool, is_busier, NULL);
    ranks_find_straggler(report);
    gaps_sort(report);
    if (report->request.want & WANT_OVERVIEW)
        findings_draw(report);
}
