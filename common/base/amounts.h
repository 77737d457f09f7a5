/* Comparing unsigned amounts. */
#ifndef CPROF_COMMON_BASE_AMOUNTS_H
#define CPROF_COMMON_BASE_AMOUNTS_H

#include <stdint.h>

static inline uint64_t least_of(uint64_t a, uint64_t b)
{
    return a < b ? a : b;
}

static inline uint64_t excess_of(uint64_t a, uint64_t b)
{
    return a > b ? a - b : 0;
}

#endif
