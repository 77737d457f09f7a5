#include "preload/profile/takeover.h"

#include <time.h>

#include "common/base/nanoseconds.h"
#include "preload/sys/hash.h"

struct seat *takeover_seat(const struct profile_process *entry)
{
    uint64_t owner = crowd_owner(entry->pid, entry->pid_namespace);
    uint64_t kind = hash_word(hash_word(hash_word(1, entry->program), entry->uid),
                              (uint64_t)entry->rank << 1 | entry->forked);
    return owner ? crowd_take(kind | (SEAT_OF_LAUNCH << 1), owner) : NULL;
}

/* The frames and holds are put by for the thread that follows. */
static void end_thread(struct profile_thread *thread, uint64_t end_ticks)
{
    if (!(thread->flags & THREAD_ENDED)) {
        uint64_t known =
            thread->totals_ticks > thread->start_ticks ? thread->totals_ticks : thread->start_ticks;
        thread->end_ticks = end_ticks > known ? end_ticks : known;
        thread->flags |= THREAD_ENDED;
    }
    thread->spare_frames = thread->frames ?: thread->spare_frames;
    thread->spare_holds = thread->holds ?: thread->spare_holds;
    thread->frames = thread->holds = thread->hold_count = 0;
}

struct profile_process *takeover_enter(struct seat *seat, const struct profile_process *entry)
{
    window_reach_used(&mapping_store);
    struct profile_process *process = mapping_at(seat->object);
    bool has_end = process->state != PROCESS_RUNNING;
    for (profile_ref ref = process->threads; ref;) {
        struct profile_thread *thread = mapping_at(ref);
        end_thread(thread, has_end ? process->end_ticks : seat->gone_ticks);
        if (thread->tid == process->pid)
            thread->tid = entry->pid;
        ref = mapping_next(ref, &thread->next);
    }
    process->pid = entry->pid;
    process->parent_pid = entry->parent_pid;
    process->outer_pid = entry->outer_pid;
    process->start_ticks = entry->start_ticks;
    process->paused = entry->paused;
    process->pause_clock_ns = 0;
    process->pause_start_ns = process->pause_end_ns = process->end_ticks = 0;
    process->merged_replaced += process->state == PROCESS_REPLACED;
    process->merged++;
    process->state = PROCESS_RUNNING;
    return process;
}

void takeover_note_state(const struct profile_process *process)
{
    if (!process->seat)
        return;
    struct seat *seat = mapping_at(process->seat);
    seat->has_ended = process->state != PROCESS_RUNNING;
    /* A vfork child has no totals, and leaves all its time to the next program. */
    const struct profile_thread *thread = mapping_at(process->threads);
    bool hands_on =
        process->state == PROCESS_REPLACED && process->threads && thread->flags & THREAD_HAS_TOTALS;
    seat->cpu_ns = hands_on ? nanoseconds_from_kernel(CLOCK_THREAD_CPUTIME_ID) : 0;
}

struct going {
    uint64_t ticks;
    bool is_told;
};

static void mark_gone(struct seat *seat, void *context)
{
    struct going *going = context;
    const struct profile_process *process = mapping_at(seat->object);
    going->is_told |=
        seat->kind != SEAT_OF_LAUNCH && seat->object && process->state == PROCESS_EXITED;
    seat->gone_ticks = going->ticks;
    seat->has_ended = true;
}

bool takeover_note_gone(int32_t pid, uint32_t pid_namespace, uint64_t ticks)
{
    struct going going = {.ticks = ticks};
    crowd_visit(crowd_owner(pid, pid_namespace), mark_gone, &going);
    return going.is_told;
}

static void raise_to_cpu(struct seat *seat, void *context)
{
    uint64_t *cpu_ns = context;
    if (seat->cpu_ns > *cpu_ns)
        *cpu_ns = seat->cpu_ns;
}

uint64_t takeover_cpu_before_exec(const struct profile_process *process)
{
    uint64_t cpu_ns = 0;
    crowd_visit(crowd_owner(process->pid, process->pid_namespace), raise_to_cpu, &cpu_ns);
    return cpu_ns;
}
