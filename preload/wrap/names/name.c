#include "preload/wrap/names/name.h"

#include <string.h>

#include "preload/budget/budget.h"
#include "preload/profile/intern.h"
#include "preload/profile/mapping.h"
#include "preload/profile/name_weights.h"
#include "preload/record/lanes.h"
#include "preload/record/probe_call.h"
#include "preload/record/record.h"
#include "preload/sys/hash.h"
#include "preload/thread/lane.h"

enum { MOST_NAMES = 32768, RECENT_NAMES = 64 };

/* Each has a hash above its ref. A path is often used several times in a row, and this spares the
 * shared index. */
static uint64_t recent[RECENT_NAMES];

struct mapped_text name_text(file_name name)
{
    return mapping_text(name_ref(name) > PROBE_FOLDED ? name_ref(name) : 0, SIZE_MAX);
}

bool name_has_prefix(file_name name, const char *prefix)
{
    /* A prefix is short, so this stays within what any ref may be read for. */
    return name_ref(name) > PROBE_FOLDED &&
           !strncmp(((const struct profile_text *)mapping_at(name_ref(name)))->bytes, prefix,
                    strlen(prefix));
}

file_name name_folded(uint32_t hash)
{
    return (uint64_t)hash << 32 | PROBE_FOLDED;
}

bool name_is_earned(uint32_t hash)
{
    struct lane *lane = lane_own();
    if (lane)
        lane->folded_hash = hash;
    /* Under a budget, a name must take hundreds of calls to earn, or each open file would. */
    enum { CALLS_PER_WEIGHT = 17 };
    static THREAD_LOCAL uint32_t calls;
    return !(budget_spares_names && ++calls % CALLS_PER_WEIGHT) && name_weights_add(hash, 1);
}

bool name_budget_is_spent(void)
{
    const struct lane *lane = lane_own();
    return mapping_store.header->object_names >= MOST_NAMES || !lane ||
           record_subjects_are_spent(lane);
}

file_name name_if_folded(const char *bytes, size_t size)
{
    if (intern_find_text(bytes, size))
        return 0;
    uint32_t hash = hash_bytes(0, bytes, size);
    return name_is_earned(hash) ? 0 : name_folded(hash);
}

static NOINLINE file_name look_up(const char *bytes, size_t size, uint32_t hash, bool earned)
{
    bool spent = name_budget_is_spent(), is_full = mapping_is_nearly_full();
    profile_ref ref = spent || is_full ? intern_find_text(bytes, size) : 0;
    if (ref)
        return ref;
    uint64_t used = SHARED(mapping_store.header->used_bytes);
    if ((spent && !earned && !name_is_earned(hash)) || is_full ||
        !(ref = intern_text(bytes, size, STORE_DETAIL)))
        return name_folded(hash);
    if ((uint64_t)ref * PROFILE_REF_UNIT >= used) /* it is new */
        __atomic_fetch_add(&mapping_store.header->object_names, 1, __ATOMIC_RELAXED);
    if (spent) {
        /* It need not prove itself a second time to get a record. */
        name_weights_add(record_subject_hash(ref), WEIGHT_CERTAIN);
        name_weights_count_kept();
    }
    return ref;
}

file_name name_of_text(const char *bytes, size_t size, bool earned)
{
    uint32_t hash = hash_bytes(0, bytes, size);
    uint64_t *slot = &recent[hash % RECENT_NAMES], last = SHARED(*slot);
    if (last >> 32 == hash) {
        struct mapped_text text = mapping_text((profile_ref)last, size);
        if (size && text.size == size && !memcmp(text.bytes, bytes, size))
            return (profile_ref)last;
    }
    file_name name = look_up(bytes, size, hash, earned);
    if (name_ref(name) > PROBE_FOLDED)
        __atomic_store_n(slot, (uint64_t)hash << 32 | name, __ATOMIC_RELAXED);
    return name;
}
