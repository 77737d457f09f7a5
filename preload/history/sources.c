#include "preload/history/sources.h"

static bool activate_records(profile_ref ref, bool has_variants, struct marks *marks,
                             struct profile_history *entry)
{
    while (ref) {
        const struct profile_record *record = mapping_at(ref);
        bool is_new = !marks_slot(marks, ref)->mark;
        struct profile_history_mark *mark = marks_activate(marks, entry, ref);
        if (!mark || (has_variants && !activate_records(record->variants, false, marks, entry)))
            return false;
        if (is_new)
            mark->figures.max_ticks = record->max_ticks;
        ref = mapping_next(ref, &record->next);
    }
    return true;
}

bool sources_activate_all(const struct lane *lane, enum history_kind kind, struct marks *marks,
                          struct profile_history *entry)
{
    if (kind == HISTORY_CALLS)
        return activate_records(lane->thread->records, true, marks, entry);
    for (profile_ref ref = lane->thread->cpu_samples; ref;) {
        const struct profile_cpu_samples *samples = mapping_at(ref);
        if (!marks_activate(marks, entry, ref))
            return false;
        ref = mapping_next(ref, &samples->next);
    }
    return true;
}

bool sources_note_open(const struct lane *lane, struct marks *marks, struct profile_history *entry)
{
    for (const struct profile_frame *frame = lane->top; frame > lane->frames; frame--) {
        profile_ref ref = SHARED(frame->record);
        struct profile_history_mark *mark = ref ? marks_activate(marks, entry, ref) : NULL;
        if (ref && !mark)
            return false;
        if (mark && mark->open_calls < UINT16_MAX)
            mark->open_calls++;
    }
    return true;
}

uint64_t sources_total(enum history_kind kind, profile_ref source)
{
    return kind == HISTORY_CALLS ? ((const struct profile_record *)mapping_at(source))->total_ticks
                                 : ((const struct profile_cpu_samples *)mapping_at(source))->cpu_ns;
}

static uint64_t gain_over(uint64_t now, uint64_t before)
{
    return now > before ? now - before : 0;
}

static void read_record(const struct profile_history_mark *mark, struct profile_history_cell *cell)
{
    const struct profile_record *record = mapping_at(cell->source);
    bool is_variant = record->flags & RECORD_VARIANT;
    uint64_t elsewhere = mark->figures.count + mark->open_calls;
    for (profile_ref ref = is_variant ? 0 : record->variants; ref;) {
        const struct profile_record *variant = mapping_at(ref);
        elsewhere += variant->calls;
        ref = mapping_next(ref, &variant->next);
    }
    cell->family = record->node;
    cell->outcome = is_variant ? (uint16_t)record->outcome : 0;
    cell->figures = mark->figures;
    cell->figures.count = gain_over(record->calls, elsewhere);
    cell->figures.child_ticks = (uint64_t)record->child_ticks - mark->figures.child_ticks;
    cell->figures.amount = gain_over(record->amount, mark->figures.amount);
}

static void read_samples(const struct profile_history_mark *mark, struct profile_history_cell *cell)
{
    const struct profile_cpu_samples *samples = mapping_at(cell->source);
    const struct profile_cpu_frame *frame = mapping_at(samples->frame);
    cell->family = samples->frame ? frame->function ?: frame->site : 0;
    cell->outcome = samples->frame ? (uint16_t)frame->kind : 0;
    cell->figures.count = gain_over(samples->count, mark->figures.count);
}

bool sources_read(enum history_kind kind, const struct profile_history_mark *mark,
                  struct profile_history_cell *cell)
{
    cell->source = SHARED(mark->source);
    (kind == HISTORY_CALLS ? read_record : read_samples)(mark, cell);
    cell->figures.total = gain_over(sources_total(kind, cell->source), mark->figures.total);
    return cell->figures.count || cell->figures.total || cell->figures.amount;
}

void sources_move_mark(enum history_kind kind, struct profile_history_mark *mark,
                       const struct history_figures *gain)
{
    mark->figures = (struct history_figures){mark->figures.count + gain->count,
                                             mark->figures.total + gain->total,
                                             mark->figures.child_ticks + gain->child_ticks,
                                             .amount = mark->figures.amount + gain->amount};
    mark->is_active = mark->open_calls = 0;
    if (kind == HISTORY_CALLS)
        ((struct profile_record *)mapping_at(SHARED(mark->source)))->quick_count = 0;
}
