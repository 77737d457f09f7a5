/* What a run gave up to stay within CPROF_BUDGET. */
#ifndef CPROF_COMMON_FORMAT_BUDGET_H
#define CPROF_COMMON_FORMAT_BUDGET_H

#include "common/format/format.h"

/* Its data is a profile_budget. */
#define PROFILE_SECTION_BUDGET "budget"

enum { BUDGET_WHOLE = 1000000 };

struct profile_budget {
    uint32_t share; /* of BUDGET_WHOLE */
    profile_ref savings;
};

enum saving_kind {
    SAVING_NONE,
    SAVING_TIMING,   /* the op is timed by samples */
    SAVING_COUNTING, /* it is no longer counted, except where it finds its lock taken */
    SAVING_NAMES,    /* only files that are used much get a name */
    SAVING_SPENT,    /* all that can be given up has been, and it is not enough */
    SAVING_KINDS,
};

/* One process decides, and those that call the op for the first time after that follow it. */
struct profile_saving {
    profile_ref next;
    profile_ref op; /* for the first two kinds */
    uint32_t kind;  /* enum saving_kind */
    uint32_t reserved;
    uint64_t ticks; /* from when */
};

#endif
