#include "preload/history/marks.h"

#include <string.h>

#include "preload/sys/arena.h"

enum { FIRST_SLOTS = 64 };

static bool grow(struct marks *marks)
{
    struct marks larger = {.slot_count = marks->slot_count ? 2 * marks->slot_count : FIRST_SLOTS};
    if (!(larger.slots = arena_claim(larger.slot_count * sizeof *larger.slots)))
        return false;
    for (uint32_t i = 0; i < marks->slot_count; i++) {
        if (marks->slots[i].source)
            *marks_slot(&larger, marks->slots[i].source) = marks->slots[i];
    }
    marks->slots = larger.slots;
    SIGNAL_FENCE();
    marks->slot_count = larger.slot_count;
    return true;
}

bool marks_reset(struct marks *marks)
{
    if (marks->count)
        memset(marks->slots, 0, marks->slot_count * sizeof *marks->slots);
    marks->count = marks->active_count = 0;
    return marks->slot_count || grow(marks);
}

bool marks_resume(struct marks *marks, const struct profile_history *entry)
{
    if (!marks_reset(marks))
        return false;
    for (profile_ref ref = SHARED(entry->marks); ref;) {
        struct profile_history_mark *mark = mapping_at(ref);
        profile_ref source = SHARED(mark->source);
        if (mark == (void *)mapping_decoy ||
            (marks->count >= marks->slot_count / 2 && !grow(marks)))
            return false;
        mark->is_active = mark->open_calls = 0;
        marks->count++;
        *marks_slot(marks, source) = (struct mark_slot){source, ref};
        ref = mapping_next(ref, &mark->next);
    }
    return true;
}

static profile_ref add(struct marks *marks, struct profile_history *entry, profile_ref source)
{
    if (!source || (marks->count >= marks->slot_count / 2 && !grow(marks)))
        return 0;
    profile_ref ref = store_claim(&mapping_store, sizeof(struct profile_history_mark),
                                  PROFILE_REF_UNIT, STORE_DETAIL);
    if (!ref)
        return 0;
    struct profile_history_mark *mark = mapping_at(ref);
    mark->source = source;
    store_push(&entry->marks, &mark->next, ref);
    marks->count++;
    *marks_slot(marks, source) = (struct mark_slot){source, ref};
    return ref;
}

struct profile_history_mark *marks_activate(struct marks *marks, struct profile_history *entry,
                                            profile_ref source)
{
    profile_ref ref = marks_slot(marks, source)->mark ?: add(marks, entry, source);
    if (!ref)
        return NULL;
    struct profile_history_mark *mark = mapping_at(ref);
    if (!mark->is_active && marks->active_count < marks->count) {
        mark->is_active = true;
        mark->next_active = marks->active;
        marks->active = ref;
        marks->active_count++;
    }
    return mark;
}
