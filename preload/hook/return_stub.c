#include "preload/hook/return_stub.h"

#include "preload/profile/gap.h"
#include "preload/sys/attachment.h"

static LASTING uint32_t used;

/* Also takes the page faults of the stub's first use, which would fall in a call's duration. */
static void prepare(uint32_t stub)
{
    __atomic_store_n(&stub_sites[stub].bridge, stub_bridge, __ATOMIC_RELAXED);
    (void)*(volatile char *)stub_pool[stub];
}

bool return_stub_claim_home(uintptr_t site)
{
    uint32_t stub = return_stub_home(site);
    uintptr_t owner = __atomic_load_n(&stub_sites[stub].address, __ATOMIC_RELAXED);
    if (!owner) {
        prepare(stub);
        /* The first site to ask keeps the home for good. Pairs with return_stub_is_home(). */
        __atomic_compare_exchange_n(&stub_sites[stub].address, &owner, site, false,
                                    __ATOMIC_RELEASE, __ATOMIC_RELAXED);
    }
    return return_stub_is_home(site);
}

static uint32_t claim(uintptr_t site)
{
    static bool noted;
    /* Looking first keeps the count from wrapping once the stubs are spent. */
    uint32_t stub = __atomic_load_n(&used, __ATOMIC_RELAXED) < ORDERED_STUBS
                        ? __atomic_add_fetch(&used, 1, __ATOMIC_RELAXED)
                        : ORDERED_STUBS;
    if (stub < ORDERED_STUBS) {
        prepare(stub);
        stub_sites[stub].address = site;
        return stub;
    }
    if (!__atomic_exchange_n(&noted, true, __ATOMIC_RELAXED))
        gap_note(GAP_UNTIMED_CALLS, "call sites",
                 "every return stub is in use: calls from further sites are counted, not timed");
    return 0;
}

/* The stubs form a tree under entry 0 that branches on the bits of a site's hash. Unlike a hash
 * table, it touches no more pages than the stubs in use. */
uint32_t return_stub_for(uintptr_t site)
{
    uint32_t stub = 0, spare = 0;
    for (uint64_t path = site * 0x9e3779b97f4a7c15U;; path <<= 1) {
        uint32_t *link = &stub_sites[stub].children[path >> 63];
        /* The load and a failed exchange pair with a successful one: a stub in the tree has its
         * site. The loser of a race goes on below the winner, and keeps its spare for that. */
        if (!(stub = __atomic_load_n(link, __ATOMIC_ACQUIRE))) {
            spare = spare ?: claim(site);
            if (!spare || __atomic_compare_exchange_n(link, &stub, spare, false, __ATOMIC_ACQ_REL,
                                                      __ATOMIC_ACQUIRE))
                return spare;
        }
        if (stub_sites[stub].address == site)
            return stub;
    }
}
