#include "preload/history/history.h"

#include "preload/history/sources.h"
#include "preload/profile/clock.h"
#include "preload/profile/crowd.h"
#include "preload/profile/title.h"
#include "preload/sys/arena.h"
#include "preload/sys/side_stack.h"

enum {
    /* A shorter life has no history, even if it crosses into another second. */
    LEAST_LIFE_NS = 50000000,
    /* A lane with no more has all its records looked at, and so its untimed calls are dated too. */
    FEW_RECORDS = 1024,
    /* A call comes by at least this often, which dates the start of a silence. */
    BEAT_NS = 50000000,
};

void history_start(struct lane *lane)
{
    uint64_t due_ticks = lane->thread->start_ticks + clock_from_ns(LEAST_LIFE_NS);
    for (enum history_kind kind = 0; kind < HISTORY_KINDS; kind++) {
        lane->history_due_ticks[kind] = due_ticks;
        if (lane->histories[kind])
            lane->histories[kind]->entry = NULL;
    }
}

static void stop(struct lane *lane, enum history_kind kind)
{
    if (history_is_kept(lane, kind)) {
        lane->histories[kind]->entry->is_stopped = true;
        lane->histories[kind]->entry = NULL;
    } else {
        lane->thread->flags |= THREAD_LACKS_HISTORY;
    }
    lane->history_due_ticks[kind] = UINT64_MAX;
}

struct profile_history_mark *history_touch(struct lane *lane, enum history_kind kind,
                                           profile_ref source)
{
    struct history *history = lane->histories[kind];
    struct profile_history_mark *mark = marks_activate(&history->marks, history->entry, source);
    if (!mark)
        stop(lane, kind);
    return mark;
}

uint32_t history_second_of(uint64_t ticks)
{
    uint64_t start = mapping_store.header->start_ticks;
    return ticks > start ? (uint32_t)(clock_to_ns(ticks - start) / HISTORY_SECOND_NS) : 0;
}

uint64_t history_end_of(uint32_t second)
{
    return mapping_store.header->start_ticks + clock_from_ns((second + 1UL) * HISTORY_SECOND_NS);
}

static bool begin(struct lane *lane, enum history_kind kind)
{
    struct history *history = arena_once(&lane->histories[kind], sizeof *history);
    if (!history || !marks_reset(&history->marks) || mapping_is_nearly_full())
        return false;
    profile_ref ref =
        store_claim(&mapping_store, sizeof *history->entry, PROFILE_REF_UNIT, STORE_DETAIL);
    if (!ref)
        return false;
    history->cells = (struct cells){0};
    history->entry = mapping_at(ref);
    history->entry->second = history_second_of(lane->thread->start_ticks);
    /* Pairs with a reader's acquire of the ref: the entry has its second. */
    __atomic_store_n(&lane->thread->histories[kind], ref, __ATOMIC_RELEASE);
    return true;
}

/* Goes on with the history that an earlier process kept for the entry. */
static long resume(struct lane *lane, enum history_kind kind)
{
    struct profile_history *entry = mapping_at(lane->thread->histories[kind]);
    struct history *history = arena_once(&lane->histories[kind], sizeof *history);
    if (!history || entry->is_stopped || !marks_resume(&history->marks, entry))
        return false;
    entry->serial += entry->serial & 1; /* that process was killed as it closed a second */
    cells_resume(&history->cells, entry);
    history->entry = entry;
    return sources_activate_all(lane, kind, &history->marks, entry);
}

static bool is_left_by_another(const struct lane *lane, enum history_kind kind)
{
    return !history_is_kept(lane, kind) && lane->thread->histories[kind];
}

static uint64_t light_total(const struct marks *marks, enum history_kind kind, unsigned pressure)
{
    struct fold_scale scale = {0};
    profile_ref ref = marks->active;
    for (uint32_t i = 0; i < marks->active_count; i++) {
        const struct profile_history_mark *mark = mapping_at(ref);
        uint64_t total = sources_total(kind, mark->source);
        if (total != mark->figures.total)
            fold_weigh(&scale, total - mark->figures.total);
        ref = mark->next_active;
    }
    return fold_light_total(&scale, pressure);
}

/* Moves what the active sources have gained into cells: those heavier than `light`, or the rest. */
static bool write_cells(struct history *history, enum history_kind kind, struct fold *fold,
                        uint64_t light, enum history_detail detail)
{
    struct cells *cells = &history->cells;
    fold->cells = cells->block ? cells->block->cells : NULL;
    fold->first = fold->count = cells->count;
    profile_ref ref = history->marks.active;
    for (uint32_t i = 0; i < history->marks.active_count; i++) {
        struct profile_history_mark *mark = mapping_at(ref);
        ref = mark->next_active;
        if (!mark->is_active || (detail == DETAIL_SOURCE && light &&
                                 sources_total(kind, mark->source) - mark->figures.total <= light))
            continue;
        struct profile_history_cell cell = {.second = history->entry->second};
        if (sources_read(kind, mark, &cell)) {
            if (!cells_make_room(cells, fold, history->entry, kind))
                return false;
            fold_add(fold, &cell, detail);
            cells->block->count = cells->count = fold->count;
        }
        sources_move_mark(kind, mark, &cell.figures);
    }
    return true;
}

static bool write_second(struct history *history, enum history_kind kind)
{
    struct fold fold = {0};
    uint64_t light = light_total(&history->marks, kind, history->cells.pressure);
    bool is_written = write_cells(history, kind, &fold, light, DETAIL_SOURCE) &&
                      write_cells(history, kind, &fold, light, DETAIL_FAMILY);
    history->marks.active_count = 0;
    return is_written;
}

static long close_second(struct lane *lane, enum history_kind kind, uint32_t next)
{
    bool is_first = !history_is_kept(lane, kind);
    if (is_first && !begin(lane, kind))
        return false;
    struct history *history = lane->histories[kind];
    struct profile_history *entry = history->entry;
    /* Both pair with a reader's acquires around its copy, which it repeats if they differ. */
    __atomic_fetch_add(&entry->serial, 1, __ATOMIC_ACQ_REL);
    bool is_whole = is_first || (kind == HISTORY_CALLS && lane->records <= FEW_RECORDS);
    bool is_closed = (!is_whole || sources_activate_all(lane, kind, &history->marks, entry)) &&
                     (kind != HISTORY_CALLS || sources_note_open(lane, &history->marks, entry)) &&
                     write_second(history, kind);
    if (is_closed)
        entry->second = next;
    __atomic_fetch_add(&entry->serial, 1, __ATOMIC_RELEASE);
    return is_closed;
}

/* A long wait may end in a nested call, as a condition's does in cond_relock. It was no silence. */
static bool is_nested_in_libc(const struct lane *lane)
{
    for (const struct profile_frame *frame = lane->frames + 1; frame < lane->top; frame++) {
        const struct profile_record *record = mapping_at(frame->record);
        const struct profile_node *node = mapping_at(record->node);
        if (((const struct profile_op *)mapping_at(node->op))->op_class == OP_CATALOG)
            return true;
    }
    return false;
}

/* No call has ended since the lane fell due, and the one that now does is its innermost. */
static void note_silence(const struct lane *lane)
{
    uint64_t due_ticks = lane->history_due_ticks[HISTORY_CALLS];
    uint64_t end_ticks = lane->top > lane->frames ? lane->top->start_ticks : 0;
    if (end_ticks <= due_ticks || lane->thread->flags & THREAD_ENDED || is_nested_in_libc(lane))
        return;
    struct profile_silence *silences = lane->histories[HISTORY_CALLS]->entry->silences,
                           *least = silences;
    for (size_t i = 1; i < HISTORY_SILENCES; i++)
        least = silences[i].ticks < least->ticks ? &silences[i] : least;
    uint64_t start_ticks = due_ticks - clock_from_ns(BEAT_NS / 2);
    if (end_ticks - start_ticks > least->ticks)
        *least = (struct profile_silence){start_ticks, end_ticks - start_ticks};
}

NOINLINE void history_catch_up(struct lane *lane, enum history_kind kind, uint64_t now_ticks)
{
    clock_refine(now_ticks);
    title_refresh(lane->process);
    if (lane->is_shared && lane->process->seat &&
        crowd_is_heavy(lane->process->start_ticks, now_ticks))
        __atomic_fetch_or(&lane->detour, LANE_AGED, __ATOMIC_RELAXED);
    if (is_left_by_another(lane, kind) && !ON_SIDE_STACK(resume, lane, kind)) {
        stop(lane, kind);
        return;
    }
    uint32_t second = history_second_of(now_ticks);
    uint32_t open = history_is_kept(lane, kind) ? lane->histories[kind]->entry->second
                                                : history_second_of(lane->thread->start_ticks);
    if (second > open && !ON_SIDE_STACK(close_second, lane, kind, second)) {
        stop(lane, kind);
        return;
    }
    if (kind == HISTORY_CALLS && history_is_kept(lane, kind))
        note_silence(lane);
    uint64_t boundary = history_end_of(second);
    uint64_t beat = now_ticks + clock_from_ns(BEAT_NS);
    lane->history_due_ticks[kind] = boundary < beat ? boundary : beat;
}

void history_hand_on(struct lane *lane)
{
    uint64_t now_ticks = clock_now();
    for (enum history_kind kind = 0; kind < HISTORY_KINDS; kind++) {
        /* Resuming takes a pass over all records, which most of a crowd of short lives can skip. */
        const struct profile_history *entry = mapping_at(lane->thread->histories[kind]);
        uint32_t open = lane->thread->histories[kind]
                            ? SHARED(entry->second)
                            : history_second_of(lane->thread->start_ticks);
        if (lane->history_due_ticks[kind] != UINT64_MAX && history_second_of(now_ticks) > open)
            history_catch_up(lane, kind, now_ticks);
    }
}

void history_postpone(struct lane *lane)
{
    for (enum history_kind kind = 0; kind < HISTORY_KINDS; kind++)
        if (!history_is_kept(lane, kind) && lane->history_due_ticks[kind] != UINT64_MAX)
            lane->history_due_ticks[kind] =
                lane->thread->start_ticks + clock_from_ns(LEAST_LIFE_NS);
}
