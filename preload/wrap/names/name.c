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
#include "preload/wrap/names/name_table.h"

enum { MOST_NAMES = 32768, MOST_LIGHT_NAMES = 20000, RECENT_NAMES = 64 };

/* Each has a hash above its ref. A path is often used several times in a row, and this spares the
 * shared index until there is a name_table. */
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

static bool is_spent_by_light_calls(const struct lane *lane)
{
    return lane && lane->burst.names >= MOST_LIGHT_NAMES;
}

static bool budget_is_spent(const struct lane *lane)
{
    return !lane || is_spent_by_light_calls(lane) ||
           mapping_store.header->object_names >= MOST_NAMES || record_subjects_are_spent(lane);
}

bool name_budget_is_spent(void)
{
    return budget_is_spent(lane_own());
}

struct search {
    const char *bytes;
    size_t size;
    uint32_t hash;
    uint64_t *vacancy; /* in the table, which then lacks the text; or NULL */
};

/* The name that this process remembers giving, or 0. */
INLINE file_name recall(struct search *search)
{
    uint64_t *table = arena_peek(&name_table), entry;
    search->hash = hash_bytes(0, search->bytes, search->size);
    if (table)
        entry = name_table_find(table, search->hash, search->bytes, search->size, &search->vacancy);
    else if (!name_table_entry_is(entry = SHARED(recent[search->hash % RECENT_NAMES]), search->hash,
                                  search->bytes, search->size))
        return 0;
    return entry & (NAME_TABLE_LIGHT | UINT32_MAX);
}

/* The shared index may have a name from another process. But a thread whose light calls have spent
 * the budget is walking a tree, and would only search it in vain for each further file. */
static profile_ref find_shared(const struct lane *lane, const struct search *search)
{
    return search->vacancy && is_spent_by_light_calls(lane)
               ? 0
               : intern_find_text(search->bytes, search->size);
}

file_name name_if_folded(const char *bytes, size_t size)
{
    struct search search = {bytes, .size = size};
    if (recall(&search) || find_shared(lane_locals.own, &search))
        return 0;
    return name_is_earned(search.hash) ? 0 : name_folded(search.hash);
}

static file_name make(struct lane *lane, const struct search *search)
{
    if (lane && burst_is_on(lane) && search->bytes[0] == '/') {
        profile_ref ref = search->vacancy ? burst_make_name(lane, search->bytes, search->size) : 0;
        if (ref)
            return NAME_TABLE_LIGHT | ref;
    }
    uint64_t used = SHARED(mapping_store.header->used_bytes);
    profile_ref ref = intern_text(search->bytes, search->size, STORE_DETAIL);
    if ((uint64_t)ref * PROFILE_REF_UNIT >= used) /* it is new */
        __atomic_fetch_add(&mapping_store.header->object_names, 1, __ATOMIC_RELAXED);
    return ref;
}

static file_name look_up(struct lane *lane, const struct search *search, bool earned)
{
    bool spent = budget_is_spent(lane), is_full = mapping_is_nearly_full();
    file_name name = spent || is_full ? find_shared(lane, search) : 0;
    if (name)
        return name;
    if ((spent && !earned && !name_is_earned(search->hash)) || is_full ||
        !(name = make(lane, search)))
        return name_folded(search->hash);
    if (spent) {
        /* It need not prove itself a second time to get a record. */
        name_weights_add(record_subject_hash(name_ref(name)), WEIGHT_CERTAIN);
        name_weights_count_kept();
    }
    return name;
}

file_name name_of_text(const char *bytes, size_t size, bool earned)
{
    struct search search = {bytes, .size = size};
    if (UNLIKELY(!arena_peek(&name_table)) && burst_is_on(lane_locals.fast))
        name_table_make();
    file_name name = recall(&search);
    if (name)
        return name;
    name = look_up(lane_own(), &search, earned);
    if (name_ref(name) > PROBE_FOLDED)
        name_table_put(search.vacancy ?: &recent[search.hash % RECENT_NAMES], search.hash, name);
    return name;
}
