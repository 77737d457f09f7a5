/* The new code for one function, while it is written. */
#ifndef CPROF_CLI_INSIDE_DRAFT_H
#define CPROF_CLI_INSIDE_DRAFT_H

#include <stdbool.h>
#include <stddef.h>

#include "common/format/plan.h"

struct draft {
    struct plan_function *function;
    unsigned size, link_count;
    uint8_t step; /* what the bytes that are added now stand for */
    bool overflows;
    struct {
        int addend;
        bool is_branch;
    } links[PLAN_LINKS];
    /* Where each moved instruction begins in the new code, by its offset in the function. */
    uint8_t places[PLAN_MOVED_BYTES];
};

void draft_add(struct draft *draft, const void *bytes, size_t size);

/* Has the library point the field `at` this offset to `target` plus `addend`. A branch to a moved
 * instruction follows that. */
void draft_link(struct draft *draft, unsigned at, uint64_t target, int addend, bool is_branch);

/* Settles the links, given how much of the function was moved. False if the code does not fit, or
 * branches into the middle of an instruction. */
bool draft_finish(struct draft *draft, unsigned moved_end);

#endif
