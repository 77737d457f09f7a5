#include "preload/wrap/names/descriptor_races.h"

#include <sys/single_threaded.h>

#include "preload/wrap/names/descriptor_table.h"
#include "preload/wrap/names/descriptors.h"

/* Of the calling thread's latest fork. */
static THREAD_LOCAL uint16_t number;
static THREAD_LOCAL bool had_company;

void descriptor_races_begin_fork(void)
{
    if (__libc_single_threaded)
        return;
    /* The kernel's lock on the descriptors orders this before any change that the child lacks. */
    number = __atomic_add_fetch(&descriptor_forks, 1, __ATOMIC_SEQ_CST);
    had_company = true;
}

/* One that has a name but is not known to be open may have been in the middle of a dup2. */
static bool is_doubtful(const struct descriptor *entry)
{
    bool is_recent = (uint16_t)(entry->forks - number) <= (uint16_t)(descriptor_forks - number);
    return entry->life & LIFE_OPEN ? is_recent : entry->name != 0;
}

void descriptor_races_enter_child(void)
{
    if (!had_company)
        return;
    had_company = false;
    descriptor_replacements = 0;
    /* The one at the end may have been on its way into the table. */
    for (int i = 0; i <= (int)descriptor_end; i++) {
        const struct descriptor *entry = descriptor_entry(i, false);
        if (entry && is_doubtful(entry))
            descriptors_forget(i);
    }
}

/* A replacement that never ends leaves all later ones contested, which is safe. */
#define ONE_BEGUN ((uint64_t)1 << 32)

uint64_t descriptor_races_begin_replacing(bool reopens)
{
    if (__libc_single_threaded)
        return 0;
    if (reopens)
        __atomic_store_n(&descriptor_was_reopened, true, __ATOMIC_RELAXED);
    /* Pairs with the loads in may_have_been_libcs(), which then sees that flag too. */
    return __atomic_add_fetch(&descriptor_replacements, ONE_BEGUN + 1, __ATOMIC_SEQ_CST);
}

bool descriptor_races_is_contested(uint64_t replacement)
{
    if (!replacement)
        return false;
    /* Pairs with the addition above: this sees the other's, or the other's changes follow ours. */
    __atomic_thread_fence(__ATOMIC_SEQ_CST);
    return (uint32_t)replacement != 1 || SHARED(descriptor_replacements) != replacement;
}

void descriptor_races_end_replacing(uint64_t replacement)
{
    if (replacement)
        __atomic_fetch_sub(&descriptor_replacements, 1, __ATOMIC_SEQ_CST);
}
