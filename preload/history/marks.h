/* One history's marks: finding them by their source, and listing those of the open second. */
#ifndef CPROF_PRELOAD_HISTORY_MARKS_H
#define CPROF_PRELOAD_HISTORY_MARKS_H

#include "common/format/history.h"
#include "preload/profile/mapping.h"

/* Private, so that it can be trusted. Zero is empty. */
struct marks {
    struct mark_slot {
        profile_ref source, mark;
    } * slots;
    uint32_t slot_count, count;
    profile_ref active; /* the first of so many: */
    uint32_t active_count;
};

/* The source's slot, or the free one that it would have. There must be slots. */
INLINE struct mark_slot *marks_slot(const struct marks *marks, profile_ref source)
{
    for (uint32_t at = (uint32_t)(source * 0x9e3779b97f4a7c15U >> 32);; at++) {
        struct mark_slot *slot = &marks->slots[at & (marks->slot_count - 1)];
        if (LIKELY(slot->source == source) || !slot->source)
            return slot;
    }
}

/* Forgets all marks, and keeps the memory. False if there is none. */
bool marks_reset(struct marks *marks);

/* Takes on the marks that another process made, all inactive. False if memory is out. */
bool marks_resume(struct marks *marks, const struct profile_history *entry);

/* The source's mark, made if need be, and listed as active. NULL when there is no room. */
struct profile_history_mark *marks_activate(struct marks *marks, struct profile_history *entry,
                                            profile_ref source);

#endif
