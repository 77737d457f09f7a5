#include "preload/through/shared_marks.h"

#include <string.h>

#include "preload/profile/intern.h"
#include "preload/profile/mapping.h"
#include "preload/profile/run_settings.h"
#include "preload/sys/hash.h"

enum { SHARE_OF_PROFILE = 1024, WORD_BITS = 64 };

struct list {
    uint64_t start;
    uint32_t count, edges[];
};

/* Where the ref of a module's list is kept, or NULL. */
static profile_ref *place_of(profile_ref module, bool may_add)
{
    const char *patterns = run_settings.through;
    uint32_t key[] = {module, hash_bytes(0, patterns, strlen(patterns))};
    return module ? intern_place(INTERN_MARKS, key, sizeof key, may_add) : NULL;
}

bool shared_marks_find(struct shared_marks *shared, profile_ref module)
{
    const profile_ref *place = place_of(module, false);
    /* Pairs with the release in shared_marks_add(): the list is whole. */
    profile_ref ref = place ? __atomic_load_n(place, __ATOMIC_ACQUIRE) : 0;
    const struct list *list = mapping_at(ref);
    uint32_t count = SHARED(list->count);
    if (!ref || !mapping_holds(ref, STORE_TAIL_BYTES + (uint64_t)count * sizeof *list->edges))
        return false;
    *shared = (struct shared_marks){list->start, list->edges, count};
    return true;
}

/* Returns how many there are. Only counts them if `edges` is NULL. */
static uint32_t list_edges(const struct function_marks *marks, uint32_t *edges)
{
    uint32_t count = 0;
    uint64_t last_bit = 0;
    for (size_t i = 0; marks->bytes && i < function_marks_stretch_count(marks); i++) {
        const uint8_t *bits = marks->stretches[i];
        for (size_t bit = 0; bit < FUNCTION_STRETCH_BITS && (bits || last_bit); bit += WORD_BITS) {
            uint64_t word = 0;
            if (bits)
                __builtin_memcpy(&word, bits + bit / 8, sizeof word);
            for (uint64_t flips = word ^ (word << 1 | last_bit); flips; flips &= flips - 1, count++)
                if (edges)
                    edges[count] = i * FUNCTION_STRETCH_BITS + bit + __builtin_ctzll(flips);
            last_bit = word >> (WORD_BITS - 1);
        }
    }
    return count;
}

void shared_marks_add(const struct function_marks *marks, profile_ref module)
{
    size_t size = sizeof(struct list) + list_edges(marks, NULL) * sizeof(uint32_t);
    if (size > mapping_store.limit_bytes / SHARE_OF_PROFILE || mapping_is_nearly_full())
        return;
    profile_ref *place = place_of(module, true), ref = 0;
    if (!place || SHARED(*place) ||
        !(ref = store_claim(&mapping_store, size, PROFILE_REF_UNIT, STORE_DETAIL)))
        return;
    struct list *list = mapping_at(ref);
    list->start = marks->start;
    list->count = list_edges(marks, list->edges);
    __atomic_store_n(place, ref, __ATOMIC_RELEASE);
}

bool shared_marks_hold(const struct shared_marks *shared, uint64_t address)
{
    uint64_t mark = (address - shared->start) / FUNCTION_MARK_BYTES;
    uint32_t low = 0, high = shared->count;
    while (low < high) {
        uint32_t middle = low + (high - low) / 2;
        if (SHARED(shared->edges[middle]) <= mark)
            low = middle + 1;
        else
            high = middle;
    }
    return low % 2;
}
