/* What a seccomp filter could do to a system call, whatever its arguments. Async-signal-safe. */
#ifndef CPROF_COMMON_BASE_FILTER_WALK_H
#define CPROF_COMMON_BASE_FILTER_WALK_H

#include <linux/filter.h>
#include <stdbool.h>
#include <stdint.h>

/* What is known of the accumulator on reaching an instruction. */
struct filter_accumulator {
    enum { VALUE_UNREACHED, VALUE_KNOWN, VALUE_UNKNOWN } state;
    uint32_t value;
};

struct filter_walk {
    struct filter_accumulator *at; /* room for one for each rule */
    unsigned length;
    uint32_t architecture; /* an AUDIT_ARCH_ value */
    bool may_fail;         /* an error counts as harmless */
};

/* False if the filter might answer the call with a signal or a tracer. */
bool filter_always_harmless(const struct sock_filter *rules, const struct filter_walk *walk,
                            uint32_t number);

#endif
