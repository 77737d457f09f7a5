#include "preload/wrap/name.h"

#include <string.h>

#include "preload/core/heavy.h"
#include "preload/core/intern.h"
#include "preload/core/record.h"
#include "preload/core/runtime.h"
#include "preload/sys/hash.h"

enum { MOST_NAMES = 32768 };

struct mapped_text name_text(file_name name)
{
    return mapping_text(name_ref(name) > PROBE_FOLDED ? name_ref(name) : 0, SIZE_MAX);
}

bool name_has_prefix(file_name name, const char *prefix)
{
    /* A prefix is short, so this stays within what any ref may be read for. */
    return name_ref(name) > PROBE_FOLDED &&
           !strncmp(runtime_text(name_ref(name)), prefix, strlen(prefix));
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
    return heavy_add(hash, 1);
}

static bool budget_is_spent(void)
{
    const struct lane *lane = lane_own();
    return runtime_store.header->object_names >= MOST_NAMES || !lane ||
           record_subjects_are_spent(lane);
}

file_name name_of_text(const char *bytes, size_t size, bool heavy)
{
    profile_ref ref = intern_find_text(bytes, size);
    if (ref)
        return ref;
    uint32_t hash = hash_bytes(0, bytes, size);
    bool spent = budget_is_spent();
    if ((spent && !heavy && !name_is_earned(hash)) || runtime_space_is_short() ||
        !(ref = intern_text(bytes, size, STORE_DETAIL)))
        return name_folded(hash);
    __atomic_fetch_add(&runtime_store.header->object_names, 1, __ATOMIC_RELAXED);
    if (spent) {
        /* It need not prove itself a second time to get a record. */
        heavy_add(record_subject_hash(ref), HEAVY_CERTAIN);
        heavy_count_kept();
    }
    return ref;
}
