#include "preload/hook/modules/journal.h"

#include <dlfcn.h>

#include "common/base/kernel.h"
#include "common/base/nanoseconds.h"
#include "preload/sys/arena.h"
#include "preload/unwind/unloading.h"

enum { NAP_NS = 50000, MOST_NAPS = 2000 };

struct link {
    struct journal_entry entry;
    struct link *earlier;
};

static struct link *latest;
static bool is_closed;
static int holder; /* a pid */

void journal_lock(void)
{
    int pid = (int)KERNEL(getpid);
    /* Pairs with the release in journal_unlock(). */
    while (__atomic_exchange_n(&holder, pid, __ATOMIC_ACQUIRE) == pid)
        nanoseconds_sleep(NAP_NS);
}

void journal_unlock(void)
{
    /* Pairs with the acquire in journal_lock(). */
    __atomic_store_n(&holder, 0, __ATOMIC_RELEASE);
}

bool journal_add(struct journal_entry entry)
{
    struct link *link = is_closed ? NULL : arena_claim(sizeof *link);
    if (!link)
        return false;
    *link = (struct link){entry, latest};
    latest = link;
    return true;
}

/* A dlclose that does not end may be waiting for the caller, so then the risk is taken. */
static void hold_modules(void)
{
    for (int naps = 0; !unloading_hold() && naps < MOST_NAPS; naps++) {
        unloading_allow();
        nanoseconds_sleep(NAP_NS);
    }
}

void journal_undo(void (*undo)(const struct journal_entry *entry))
{
    is_closed = true;
    hold_modules();
    for (; latest; latest = latest->earlier) {
        const struct journal_entry *entry = &latest->entry;
        struct dl_find_object found;
        if (!_dl_find_object(entry->word, &found) && found.dlfo_link_map == entry->module &&
            *entry->word == entry->after)
            undo(entry);
    }
    unloading_allow();
}
