#include "preload/profile/gap.h"

#include <stddef.h>

#include "preload/profile/intern.h"
#include "preload/profile/log.h"
#include "preload/profile/mapping.h"

static struct profile_gap *gap_for(enum gap_kind kind, const char *subject)
{
    struct profile_gap key = {.kind = kind, .subject = intern_string(subject, STORE_ESSENTIAL)};
    profile_ref ref = intern_object(INTERN_GAP, &key, offsetof(struct profile_gap, next),
                                    sizeof key, STORE_ESSENTIAL);
    return ref ? mapping_at(ref) : NULL;
}

uint64_t gap_note(enum gap_kind kind, const char *subject, const char *detail)
{
    struct profile_gap *gap = gap_for(kind, subject);
    if (!gap)
        return 0;
    profile_ref text = detail ? intern_string(detail, STORE_ESSENTIAL) : 0;
    /* Pairs with a reader's acquire of the detail: the text is whole. */
    if (text)
        __atomic_store_n(&gap->detail, text, __ATOMIC_RELEASE);
    uint64_t count = __atomic_add_fetch(&gap->count, 1, __ATOMIC_RELAXED);
    if (!__atomic_exchange_n(&gap->listed, 1, __ATOMIC_RELAXED))
        store_push(&mapping_store.header->gaps, &gap->next, mapping_ref(gap));
    return count;
}

void gap_close(enum gap_kind kind, const char *subject)
{
    struct profile_gap *gap = gap_for(kind, subject);
    if (gap)
        __atomic_store_n(&gap->closed, 1, __ATOMIC_RELAXED);
}

void gap_note_ring(void)
{
    gap_note(GAP_UNTRACED_CALLS, "IO through io_uring",
             "requests pass through shared memory, so their files and bytes are not seen");
}

void gap_note_full(void)
{
    static bool noted;
    if (__atomic_exchange_n(&noted, true, __ATOMIC_RELAXED))
        return;
    if (gap_note(GAP_PROFILE_FULL, "profile",
                 "no room on the disk or under CPROF_MAX_SIZE: later calls kept less detail") == 1)
        log_line(LOG_PROBLEMS,
                 "%s is full (the disk, or CPROF_MAX_SIZE): counting goes on, with "
                 "less detail",
                 mapping_store.path[0] ? mapping_store.path : "the profile");
}
