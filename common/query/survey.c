/* Walks the lists of processes, threads and records once, so that later passes need not trust them.
 */
#include <errno.h>
#include <fcntl.h>
#include <string.h>

#include "common/kernel.h"
#include "common/pause.h"
#include "common/query/scan.h"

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

static struct lane *add_lane(struct scan *scan, struct process *process,
                             const struct profile_thread *entry)
{
    struct lane *lane = list_add_new(&process->lanes, scan->scratch, sizeof *lane);
    if (!lane)
        return NULL;
    *lane = (struct lane){.entry = entry, .process = process};
    const struct profile_record *record;
    for (profile_ref ref = reader_follow(&entry->records);
         (record = READER_VISIT(scan->reader, struct profile_record, ref)); ref = record->next)
        list_add(&lane->records, scan->scratch, record);
    reverse(&lane->records);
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
        add_lane(scan, process, thread);
    reverse(&process->lanes);
    return process;
}

static void add_salvage(struct scan *scan)
{
    struct list records = {0};
    salvage_records(scan, &records);
    struct {
        struct profile_process process;
        struct profile_thread thread;
    } *unknown = records.count ? pool_take(scan->scratch, sizeof *unknown) : NULL;
    if (!unknown)
        return;
    unknown->process = (struct profile_process){.state = PROCESS_EXITED, .rank = -1};
    unknown->thread = (struct profile_thread){.name = "(unknown)"};
    struct process *process = add_process(scan, &unknown->process, UINT32_MAX);
    struct lane *lane = process ? add_lane(scan, process, &unknown->thread) : NULL;
    if (lane)
        lane->records = records;
}

/* The latest moment at which the lane is known to have been alive. */
static uint64_t last_sign_of_life(const struct scan *scan, const struct lane *lane)
{
    const struct profile_thread *entry = lane->entry;
    uint64_t ticks = entry->start_ticks;
    LIST_EACH (const struct profile_record, record, &lane->records)
        ticks += entry->merged ? 0 : record_self_ticks(record);
    raise_to(&ticks, entry->end_ticks);
    LIST_EACH (const struct profile_frame, frame, &lane->frames)
        raise_to(&ticks, frame->start_ticks);
    for (size_t i = 0; i < SLOW_CALLS; i++)
        raise_to(&ticks, entry->slowest[i].start_ticks + entry->slowest[i].ticks);
    return reader_moment(scan->reader, ticks);
}

/* Dead, and only waiting for its parent. A first thread that has ended before the others shows the
 * same state, so their number decides. */
static bool is_zombie(int32_t pid)
{
    enum { FIELDS_FROM_STATE_TO_THREADS = 17 };
    TEXT_LOCAL(path, 32);
    text_format(&path, "/proc/%d/stat", pid);
    long file = KERNEL(openat, AT_FDCWD, path.bytes, O_RDONLY | O_CLOEXEC);
    if (file < 0)
        return false;
    char status[512] = "";
    KERNEL(read, file, status, sizeof status - 1);
    KERNEL(close, file);
    const char *field = strrchr(status, ')');
    if (!field || strncmp(field, ") Z", 3) != 0)
        return false;
    for (int i = 0; field && i <= FIELDS_FROM_STATE_TO_THREADS; i++)
        field = strchr(field + 1, ' ');
    return field && !strncmp(field, " 1 ", 3);
}

bool survey_pid_exists(int32_t pid)
{
    return pid > 0 && KERNEL(kill, pid, 0) != -ESRCH && !is_zombie(pid);
}

static bool is_ending(const struct reader *reader, const struct profile_process *entry)
{
    return reader->ending_pid && entry->pid == reader->ending_pid;
}

static enum life life_of(const struct reader *reader, const struct profile_process *entry)
{
    /* Only its parent sees a process exit by a system call of its own. */
    if (entry->state != PROCESS_RUNNING || is_ending(reader, entry) ||
        (entry->pid == reader->header->first_pid && reader->header->waited_status))
        return LIFE_EXITED;
    return reader->live && survey_pid_exists(entry->pid) ? LIFE_RUNNING : LIFE_KILLED;
}

static void date_end(const struct scan *scan, struct process *process)
{
    const struct reader *reader = scan->reader;
    const struct profile_header *header = reader->header;
    const struct profile_process *entry = process->entry;
    if (entry->state != PROCESS_RUNNING && entry->end_ticks) {
        process->end_ns = reader_moment(reader, entry->end_ticks);
    } else if (process->life == LIFE_RUNNING || is_ending(reader, entry)) {
        process->end_ns = reader->now_ns;
    } else if (entry->pid == scan->first->entry->pid &&
               header->end_monotonic_ns > header->start_monotonic_ns) {
        process->end_ns = header->end_monotonic_ns - header->start_monotonic_ns;
    } else {
        process->end_is_guess = true;
        LIST_EACH (const struct lane, lane, &process->lanes)
            raise_to(&process->end_ns, last_sign_of_life(scan, lane));
    }
    raise_to(&process->end_ns, process->start_ns);
    uint64_t life_ns = process->end_ns - process->start_ns;
    uint64_t paused_ns = pause_total_ns(entry, header->start_monotonic_ns + process->end_ns);
    process->paused_ns = paused_ns < life_ns ? paused_ns : life_ns;
}

static void settle_lives(struct scan *scan)
{
    const struct reader *reader = scan->reader;
    bool any_running = false;
    LIST_EACH (struct process, process, &scan->processes) {
        process->life = life_of(reader, process->entry);
        any_running |= process->life == LIFE_RUNNING;
    }
    /* Someone holds the lock, yet no pid is to be found: they are another namespace's or host's. */
    bool out_of_sight =
        reader->live && !any_running && !reader->ending_pid && !reader->header->end_monotonic_ns;
    LIST_EACH (struct process, process, &scan->processes) {
        if (out_of_sight && process->life == LIFE_KILLED)
            process->life = LIFE_RUNNING;
        date_end(scan, process);
    }
}

static bool has_lower_rank(const void *a, const void *b, const void *context)
{
    (void)context;
    return ((const struct process *)a)->rank < ((const struct process *)b)->rank;
}

void survey_profile(struct scan *scan)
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
    settle_lives(scan);
    list_sort(&scan->processes, scan->scratch, has_lower_rank, NULL);
}
