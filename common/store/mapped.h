/* A profile, as one writer has it mapped. */
#ifndef CPROF_COMMON_STORE_MAPPED_H
#define CPROF_COMMON_STORE_MAPPED_H

#include <limits.h>
#include <sys/resource.h>

#include "common/base/amounts.h"
#include "common/base/kernel.h"
#include "common/format/format.h"

enum {
    STORE_PAGE_BYTES = 4096,
    STORE_LEAST_BYTES = 32 << 10,
    STORE_TAIL_BYTES = 1024, /* at the mapping's end, and never claimed */
};

struct store {
    struct profile_header *header; /* the start of the mapping */
    uint64_t mapped_bytes;         /* it grows: common/store/window.h */
    uint64_t limit_bytes;   /* how far it may grow: the capacity, or less if addresses are short */
    uintptr_t place;        /* where the mapping has room to grow; with 0, it is made whole */
    uint64_t run_id;        /* as in the header, which others can change */
    uint64_t key;           /* for common/store/handover.h; 0 without a keeper */
    uint64_t claimed_bytes; /* the end of this process's last claim, whatever the header says */
    uint32_t commit_pause;  /* claims to go before a failed commit is tried again */
    bool is_staged;         /* the mapping is of a staging file: common/store/staging.h */
    void (*on_backing)(bool begins); /* or NULL; called around faulting new pages in */
    char path[PATH_MAX];             /* absolute; "" when the profile is in memory alone */
};

/* The whole pages within both sizes. */
static inline uint64_t store_pages_within(uint64_t a, uint64_t b)
{
    return least_of(a, b) & -(uint64_t)STORE_PAGE_BYTES;
}

static inline uint64_t store_resource_limit(int resource)
{
    struct rlimit limit;
    return KERNEL(prlimit64, 0, resource, NULL, &limit) ? RLIM_INFINITY : limit.rlim_cur;
}

#endif
