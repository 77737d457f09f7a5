#include "common/query/read/engine.h"

#include "common/format/attach.h"
#include "common/query/figures.h"
#include "common/query/findings/findings.h"
#include "common/query/read/decode.h"
#include "common/query/read/gaps.h"
#include "common/query/read/history/pieces.h"
#include "common/query/read/lineage.h"
#include "common/query/read/pauses.h"
#include "common/query/read/processes.h"
#include "common/query/read/ranks.h"
#include "common/query/read/readers.h"
#include "common/query/read/threads.h"
#include "common/settings/rank.h"

static void add_process(struct scan *scan, struct process *process, bool crowded)
{
    struct list threads = {0};
    threads_find(scan, process, crowded, &threads);
    if (scan->scratch->exhausted || scan->report->pool->exhausted)
        return;
    LIST_EACH (const struct lane, lane, &process->lanes)
        scan->report->cpu_wait_ns += lane->entry->runnable_ns ?: lane->entry->cpu_wait_us * 1000UL;
    readers_add_process(scan, process);
    LIST_EACH (struct thread, thread, &threads)
        threads_add_to_group(scan->report, thread);
}

static void describe_first_profile(struct scan *scan, const char *path)
{
    struct report *report = scan->report;
    report->path = names_string(scan->names, path);
    report->host = decode_text(scan, scan->reader->header->host);
    report->rank = scan->reader->header->rank;
    scan = lineage_first_part(scan);
    const struct profile_header *header = scan->reader->header;
    report->start_ns = header->start_realtime_ns;
    report->life = LIFE_EXITED;
    if (!scan->first)
        return;
    report->pid = scan->first->entry->pid;
    /* After an exec, the last program names the process and says how it ended. */
    const struct lineage *lineage = scan->first->lineage;
    while (lineage->later)
        lineage = lineage->later;
    const struct process *last = lineage->last;
    report->program = decode_text(lineage->part, last->entry->program);
    report->was_left = attach_has_left(last->entry);
    report->life = report->was_left ? LIFE_EXITED : last->life;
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
    report->start_ns =
        least_of(report->start_ns, lineage_first_part(scan)->reader->header->start_realtime_ns);
    if (header->rank_count > report->rank_count)
        report->rank_count = header->rank_count;
    if (header->timing <= TIMING_OFF && header->timing > report->timing)
        report->timing = header->timing;
    if (scan->reader->lacks_annex_counts)
        report_gap(report, "unwritten-counts", path,
                   "the latest counts of another user's processes are in the memory of the machine "
                   "or container that runs them, were lost when cprof was killed, or did not fit",
                   1);
}

static void describe_processes(struct scan *scan)
{
    struct report *report = scan->report;
    LIST_EACH (const struct process, process, &scan->processes) {
        report->process_count += !process_is_replaced(process) +
                                 excess_of(process->entry->merged, process->entry->merged_replaced);
        if (process->end_ns > report->elapsed_ns)
            report->elapsed_ns = process->end_ns;
        if (process->life == LIFE_RUNNING && !scan->reader->ending_pid &&
            !attach_has_left(process->entry)) {
            report->life = LIFE_RUNNING;
            report->end_is_guess = false;
        }
    }
}

static void add_part(struct scan *scan, const char *path, bool crowded)
{
    describe_processes(scan);
    pieces_choose_span(scan);
    pauses_add_profile(scan);
    readers_find_sections(scan);
    for (size_t i = 0; i < scan->processes.count; i++) {
        struct process *process = scan->processes.items[i];
        const struct process *next =
            i + 1 < scan->processes.count ? scan->processes.items[i + 1] : NULL;
        add_process(scan, process, crowded);
        if (process->rank >= 0)
            ranks_add_process(scan, process, !next || next->rank != process->rank);
    }
    readers_add_profile(scan);
    gaps_add_profile(scan, path);
}

static void find_annexes(struct scan *scan)
{
    for (struct reader *annex = scan->reader->next_annex;
         annex && (scan->next_annex = pool_take(scan->scratch, sizeof *scan));
         annex = annex->next_annex) {
        *scan->next_annex = (struct scan){scan->report, annex, scan->names, .scratch = annex->pool};
        scan = scan->next_annex;
    }
}

/* A span may be counted back from the run's end, which must be the same for all parts. */
static void share_end(struct scan *scan)
{
    uint64_t end_ns = 0;
    for (const struct scan *part = scan; part; part = part->next_annex) {
        LIST_EACH (const struct process, process, &part->processes)
            end_ns += excess_of(part->reader->header->start_realtime_ns + process->end_ns, end_ns);
    }
    for (struct scan *part = scan; part; part = part->next_annex)
        if (part->first)
            part->elapsed_ns = excess_of(end_ns, part->reader->header->start_realtime_ns);
}

void engine_add(struct report *report, struct reader *reader, const char *path)
{
    struct scan scan = {report, reader, &report->names, .scratch = reader->pool};
    find_annexes(&scan);
    processes_find(&scan);
    if (scan.next_annex)
        share_end(&scan);
    describe_run(&scan, path);
    bool crowded = threads_are_crowded(&scan);
    for (struct scan *part = &scan; part; part = part->next_annex)
        readers_announce_lanes(part);
    for (struct scan *part = &scan; part; part = part->next_annex)
        add_part(part, path, crowded);
    report->pool->exhausted |= reader->pool->exhausted;
}

void engine_finish(struct report *report)
{
    if (report->paused_ns > report->elapsed_ns)
        report->paused_ns = report->elapsed_ns;
    size_t ranks = report->ranks.entries.count;
    table_finish(&report->table, report->pool, ranks);
    table_finish(&report->overview, report->pool, ranks);
    table_finish(&report->functions, report->pool, ranks);
    table_merge_errors(&report->subjects, report->pool, &report->evidence);
    for (size_t i = 0; report->table.by & BY_LOCK && i < report->table.rows.entries.count; i++) {
        struct lock *lock = table_row(&report->table, i)->key.lock;
        if (lock)
            names_lock(&report->names, lock);
    }
    threads_finish_groups(report);
    ranks_find_straggler(report);
    gaps_finish(report);
    if (report->request.want & WANT_OVERVIEW)
        findings_draw(report);
}
