/* Handing out return stubs. Lock-free and async-signal-safe. */
#ifndef CPROF_PRELOAD_HOOK_RETURN_STUB_H
#define CPROF_PRELOAD_HOOK_RETURN_STUB_H

#include <stdbool.h>
#include <stdint.h>

#include "preload/arch/stubs.h"

/* The first stubs are handed out in order, so that few pages are touched. The others are homes. */
enum { HOME_STUBS = 65536, ORDERED_STUBS = STUB_COUNT - HOME_STUBS };

/* The stub that returns to `site`. When none is left: 0, and a gap. */
uint32_t return_stub_for(uintptr_t site);

/* The stub that a hot site moves to, if it is free. It takes no load to find, so where the
 * processor mispredicts the jump to it, it does not first wait for the site's record. */
static inline uint32_t return_stub_home(uintptr_t site)
{
    return ORDERED_STUBS + site / 16 % HOME_STUBS;
}

static inline bool return_stub_leads_to(uint32_t stub, uintptr_t site)
{
    return stub < STUB_COUNT && stub_sites[stub].address == site;
}

/* Whether a site's home returns to it. Pairs with the release in return_stub_claim_home(): a home
 * that has its site has its bridge. */
static inline bool return_stub_is_home(uintptr_t site)
{
    return __atomic_load_n(&stub_sites[return_stub_home(site)].address, __ATOMIC_ACQUIRE) == site;
}

/* Makes a site's home return to it. False if another site has it. */
bool return_stub_claim_home(uintptr_t site);

#endif
