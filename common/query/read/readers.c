#include "common/query/read/readers.h"

#include "common/format/annex.h"
#include "common/format/budget.h"
#include "common/format/cost.h"
#include "common/format/files/light_calls.h"
#include "common/format/heap.h"
#include "common/format/history.h"
#include "common/query/read/calls.h"
#include "common/query/read/cost/overhead.h"
#include "common/query/read/cost/savings.h"
#include "common/query/read/cpu/samples.h"
#include "common/query/read/events.h"
#include "common/query/read/heap/owners.h"
#include "common/query/read/history/stalls.h"
#include "common/query/read/slowest.h"
#include "common/query/read/unfinished.h"

/* A reader has the functions that it needs. Those for lanes run first, lane by lane. */
static const struct data_reader {
    const char *section; /* the profile_section that announces the data; NULL if all have it */
    unsigned want;       /* it runs if the request wants any of these; 0 for always */
    void (*begin_profile)(struct scan *scan);
    void (*add_lane)(struct scan *scan, struct lane *lane);
    void (*add_process)(struct scan *scan, struct process *process);
    void (*add_profile)(struct scan *scan);
} readers[] = {
    {.add_lane = calls_add_lane, .add_profile = calls_add_spills},
    {.add_lane = samples_add_lane},
    {.add_lane = events_add_lane},
    {.want = WANT_SLOWEST, .add_lane = slowest_add_lane, .add_process = slowest_add_frames},
    {.want = WANT_OVERVIEW, .add_lane = stalls_add_lane},
    {.add_process = unfinished_add_process},
    {.add_profile = overhead_add_profile},
    {.section = PROFILE_SECTION_ANNEX},
    {.section = PROFILE_SECTION_BUDGET, .begin_profile = savings_begin_profile},
    {.section = PROFILE_SECTION_CHECKS},
    {.section = PROFILE_SECTION_SAMPLING},
    {.section = PROFILE_SECTION_CPU},
    {.section = PROFILE_SECTION_HEAP, .add_process = owners_add_process},
    {.section = PROFILE_SECTION_HISTORY},
    {.section = PROFILE_SECTION_LIGHT},
};

enum { READERS = sizeof readers / sizeof *readers };

static bool applies(const struct scan *scan, const struct data_reader *reader)
{
    return (!reader->want || reader->want & scan->report->request.want) &&
           (!reader->section || scan_section(scan, reader->section));
}

static bool is_known(const char *name)
{
    for (size_t i = 0; i < READERS; i++) {
        if (readers[i].section && !strcmp(readers[i].section, name))
            return true;
    }
    return false;
}

void readers_find_sections(struct scan *scan)
{
    const struct profile_section *section;
    for (profile_ref ref = reader_follow(&scan->reader->header->sections);
         (section = READER_VISIT(scan->reader, struct profile_section, ref)); ref = section->next) {
        const char *name =
            names_format(scan->names, "%.*s", (int)sizeof section->name, section->name);
        if (is_known(name))
            list_add(&scan->sections, scan->scratch, section);
        else
            report_gap(scan->report, "unknown-section", name,
                       "written by a newer cprof, and left out; upgrade to read it", 1);
    }
    for (size_t i = 0; i < READERS; i++) {
        if (readers[i].begin_profile && applies(scan, &readers[i]))
            readers[i].begin_profile(scan);
    }
}

void readers_announce_lanes(struct scan *scan)
{
    struct row_store *store = scan->report->table.store;
    if (!store || !store->expect_lane)
        return;
    LIST_EACH (const struct process, process, &scan->processes) {
        LIST_EACH (const struct lane, lane, &process->lanes)
            store->expect_lane(store, process->entry->pid, lane->entry->tid);
    }
}

void readers_add_process(struct scan *scan, struct process *process)
{
    struct row_store *store = scan->report->table.store;
    LIST_EACH (struct lane, lane, &process->lanes) {
        if (scan->report->request.taker && scan->report->request.taker->has_given_up)
            return;
        for (size_t i = 0; i < READERS; i++) {
            if (readers[i].add_lane && applies(scan, &readers[i]))
                readers[i].add_lane(scan, lane);
        }
        /* A rank's rows get their spread only at the end. */
        if (store && store->end_lane && process->rank < 0)
            store->end_lane(store, lane->thread->pid, lane->thread->tid);
    }
    for (size_t i = 0; i < READERS; i++) {
        if (readers[i].add_process && applies(scan, &readers[i]))
            readers[i].add_process(scan, process);
    }
}

void readers_add_profile(struct scan *scan)
{
    for (size_t i = 0; i < READERS; i++) {
        if (readers[i].add_profile && applies(scan, &readers[i]))
            readers[i].add_profile(scan);
    }
}
