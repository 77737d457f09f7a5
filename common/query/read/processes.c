#include "common/query/read/processes.h"

#include <sys/wait.h>

#include "common/format/attach.h"
#include "common/format/history.h"
#include "common/format/identity.h"
#include "common/format/pause.h"
#include "common/query/read/decode.h"
#include "common/query/read/light/blocks.h"
#include "common/query/read/lineage.h"
#include "common/query/read/salvage.h"

static void raise_to(uint64_t *value, uint64_t least)
{
    if (*value < least)
        *value = least;
}

static void reverse(struct list *list)
{
    for (size_t low = 0, high = list->count; low + 1 < high; low++, high--) {
        void *item = list->items[low];
        list->items[low] = list->items[high - 1];
        list->items[high - 1] = item;
    }
}

static void copy_frames(struct scan *scan, struct lane *lane)
{
    uint64_t capacity = lane->entry->frame_capacity;
    const struct profile_frame *frames =
        reader_span(scan->reader, reader_follow(&lane->entry->frames), capacity * sizeof *frames);
    for (uint64_t i = 1; frames && i < capacity; i++) {
        struct profile_frame frame = frames[i], *copy;
        if (!frame.record || !(copy = list_add_new(&lane->frames, scan->scratch, sizeof *copy)))
            return;
        *copy = frame;
    }
}

/* A list leaves its shorter forms behind in the pool as it grows, so only one does. */
static void find_records(struct scan *scan, struct lane *lane)
{
    struct list *found = &scan->found_records;
    found->count = 0;
    const struct profile_record *record;
    for (profile_ref ref = reader_follow(&lane->entry->records);
         (record = READER_VISIT(scan->reader, struct profile_record, ref)); ref = record->next)
        list_add(found, scan->scratch, record);
    void **items = pool_take(scan->scratch, found->count * sizeof *items);
    if (!items)
        return;
    for (size_t i = 0; i < found->count; i++)
        items[i] = found->items[found->count - 1 - i];
    lane->records = (struct list){items, found->count, found->count};
}

static struct lane *add_lane(struct scan *scan, struct process *process,
                             const struct profile_thread *entry, profile_ref ref)
{
    struct lane *lane = list_add_new(&process->lanes, scan->scratch, sizeof *lane);
    if (!lane)
        return NULL;
    *lane = (struct lane){.entry = entry, .ref = ref, .process = process};
    find_records(scan, lane);
    for (profile_ref block = reader_follow(&entry->light_calls); block;)
        block = light_blocks_add(scan, block, &lane->light_blocks);
    copy_frames(scan, lane);
    return lane;
}

static struct process *add_process(struct scan *scan, const struct profile_process *entry,
                                   profile_ref ref)
{
    struct process *process = list_add_new(&scan->processes, scan->scratch, sizeof *process);
    if (!process)
        return NULL;
    *process = (struct process){
        .entry = entry,
        .ref = ref,
        .rank = entry->rank >= 0 ? entry->rank : scan->reader->header->rank,
        .start_ns = reader_moment(scan->reader, entry->start_ticks),
    };
    const struct profile_thread *thread;
    for (ref = reader_follow(&entry->threads); (thread = READER_ENTRY(scan->reader, thread, ref));
         ref = thread->next)
        add_lane(scan, process, thread, ref);
    reverse(&process->lanes);
    return process;
}

static void add_salvage(struct scan *scan)
{
    struct salvage found = salvage_find(scan);
    if (!found.records.count && !found.light_blocks.count)
        return;
    struct {
        struct profile_process process;
        struct profile_thread thread;
    } *unknown = pool_take(scan->scratch, sizeof *unknown);
    if (!unknown)
        return;
    unknown->process = (struct profile_process){.state = PROCESS_EXITED, .rank = -1};
    unknown->thread = (struct profile_thread){.name = "(unknown)"};
    struct process *process = add_process(scan, &unknown->process, UINT32_MAX);
    struct lane *lane = process ? add_lane(scan, process, &unknown->thread, 0) : NULL;
    if (!lane)
        return;
    lane->records = found.records;
    lane->light_blocks = found.light_blocks;
}

static void add_self_ticks(void *ticks, const struct profile_record *record,
                           const struct profile_record *part)
{
    (void)record;
    *(uint64_t *)ticks += record_self_ticks(part);
}

/* The latest moment at which the lane is known to have been alive. */
static uint64_t last_sign_of_life(const struct scan *scan, const struct lane *lane)
{
    const struct profile_thread *entry = lane->entry;
    uint64_t ticks = entry->start_ticks;
    if (!entry->merged && !entry->end_ticks) {
        ticks += light_blocks_self_ticks(&lane->light_blocks);
        scan_parts(scan, lane, add_self_ticks, &ticks);
    }
    raise_to(&ticks, entry->end_ticks);
    LIST_EACH (const struct profile_frame, frame, &lane->frames)
        raise_to(&ticks, frame->start_ticks);
    for (size_t i = 0; i < SLOW_CALLS; i++)
        raise_to(&ticks, entry->slowest[i].start_ticks + entry->slowest[i].ticks);
    uint64_t ns = reader_moment(scan->reader, ticks);
    for (enum history_kind kind = 0; kind < HISTORY_KINDS; kind++) {
        const struct profile_history *history =
            READER_AT(scan->reader, struct profile_history, reader_follow(&entry->histories[kind]));
        raise_to(&ns, history
                          ? history->second % INT32_MAX * HISTORY_SECOND_NS + scan->reader->late_ns
                          : 0);
    }
    return ns;
}

static bool is_ending(const struct scan *scan, const struct process *process)
{
    return scan->reader->ending_pid && process->lineage->is_first &&
           process->entry->pid == scan->reader->ending_pid;
}

/* For a process that has gone without noting its end. That shows a kill, unless it would not have
 * noted an exit either. */
static enum life way_of_ending(const struct profile_header *header, const struct process *process)
{
    const struct lineage *lineage = process->lineage;
    if (lineage->reaped && lineage->reaped->kind == FATE_REAPED)
        return WIFEXITED(lineage->reaped->status) ? LIFE_EXITED : LIFE_KILLED;
    if (lineage->is_first && header->waited_status)
        return LIFE_EXITED;
    /* `cprof run` waited for it, and got no exit status. */
    bool was_seen_killed = header->end_monotonic_ns && !header->lacks_status;
    bool has_witness = lineage->killed || (lineage->is_first && was_seen_killed);
    return process->entry->exits_unseen && !has_witness ? LIFE_ENDED : LIFE_KILLED;
}

static enum life life_of(const struct scan *scan, const struct process *process)
{
    const struct profile_header *header = scan->reader->header;
    const struct lineage *lineage = process->lineage;
    if (process->entry->state != PROCESS_RUNNING || process->successor || is_ending(scan, process))
        return LIFE_EXITED;
    if (attach_has_left(process->entry))
        return LIFE_RUNNING;
    if (lineage->reaped || (lineage->is_first && header->waited_status) || !scan->reader->live)
        return way_of_ending(header, process);
    enum presence presence = identity_presence(header, identity_of_process(process->entry));
    bool was_seen_to_end = lineage->is_first && header->end_monotonic_ns;
    return presence == PRESENCE_ALIVE || (presence == PRESENCE_DOUBTFUL && !was_seen_to_end)
               ? LIFE_RUNNING
               : way_of_ending(header, process);
}

/* For a process that did not note its own end. */
static void date_death(const struct scan *scan, struct process *process)
{
    /* An end is known when it can be placed within this time, or this share of the life. */
    enum { CLOSE_NS = 10000000, CLOSE_SHARE = 20 };
    LIST_EACH (const struct lane, lane, &process->lanes)
        raise_to(&process->end_ns, last_sign_of_life(scan, lane));
    raise_to(&process->end_ns, process->start_ns);
    const struct profile_fate *fate = process->lineage->killed ?: process->lineage->reaped;
    process->end_is_guess = true;
    if (!fate || !fate->gone_ticks)
        return;
    raise_to(&process->end_ns, reader_moment(scan->reader, fate->alive_ticks));
    uint64_t gone_ns = reader_moment(scan->reader, fate->gone_ticks);
    if (gone_ns > process->end_ns + CLOSE_NS + (process->end_ns - process->start_ns) / CLOSE_SHARE)
        return;
    raise_to(&process->end_ns, gone_ns);
    process->end_is_guess = false;
}

static void date_end(const struct scan *scan, struct process *process)
{
    const struct reader *reader = scan->reader;
    const struct profile_header *header = reader->header;
    const struct profile_process *entry = process->entry;
    if (entry->end_ticks)
        process->end_ns = reader_moment(reader, entry->end_ticks);
    else if (process->successor)
        process->end_ns = process->successor->start_ns;
    else if (process->life == LIFE_RUNNING || is_ending(scan, process))
        process->end_ns = reader->now_ns;
    else if (process->lineage->is_first && header->end_monotonic_ns > header->start_monotonic_ns)
        process->end_ns = header->end_monotonic_ns - header->start_monotonic_ns;
    else
        date_death(scan, process);
    raise_to(&process->end_ns, process->start_ns);
    uint64_t life_ns = process->end_ns - process->start_ns;
    uint64_t paused_ns = pause_total_ns(entry, header->start_monotonic_ns + process->end_ns);
    process->paused_ns = paused_ns < life_ns ? paused_ns : life_ns;
}

static bool has_lower_rank(const void *a, const void *b, const void *context)
{
    (void)context;
    return ((const struct process *)a)->rank < ((const struct process *)b)->rank;
}

static void tell_resolver(struct scan *scan, const struct process *process)
{
    const struct profile_header *header = scan->reader->header;
    const struct profile_process *entry = process->entry;
    bool is_alive = process->life == LIFE_RUNNING;
    struct code_owner owner = {
        .program = decode_text(scan, entry->program),
        .pid = entry->pid,
        .pid_namespace = entry->pid_namespace,
        .uid = entry->uid,
        .is_alive = is_alive,
        .boot = header->boot,
        .start_ns = header->start_realtime_ns + process->start_ns,
        .end_ns = is_alive || process->end_is_guess ? UINT64_MAX
                                                    : header->start_realtime_ns + process->end_ns,
    };
    if (scan->names->on_process && !process_is_replaced(process))
        scan->names->on_process(scan->names, &owner);
}

static void find_in_part(struct scan *scan)
{
    struct reader *reader = scan->reader;
    const struct profile_process *entry;
    for (profile_ref ref = reader_follow(&reader->header->processes);
         (entry = READER_ENTRY(reader, process, ref)); ref = entry->next)
        add_process(scan, entry, ref);
    reverse(&scan->processes);
    if (reader->faults || reader->missing_bytes)
        add_salvage(scan);
    scan->first = scan->processes.count ? scan->processes.items[0] : NULL;
    lineage_trace(scan);
    if (scan->scratch->exhausted) {
        scan->processes.count = 0;
        scan->first = NULL;
    }
}

static void date_part(struct scan *scan)
{
    LIST_EACH (struct process, process, &scan->processes) {
        process->life = life_of(scan, process);
        date_end(scan, process);
        tell_resolver(scan, process);
    }
    list_sort(&scan->processes, scan->scratch, has_lower_rank, NULL);
}

void processes_find(struct scan *scan)
{
    for (struct scan *part = scan; part; part = part->next_annex)
        find_in_part(part);
    lineage_join_parts(scan);
    for (struct scan *part = scan; part; part = part->next_annex)
        date_part(part);
}
