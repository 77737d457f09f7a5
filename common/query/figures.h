/* Numbers as people read them. The macros yield a string that lasts to the end of the statement. */
#ifndef CPROF_COMMON_QUERY_FIGURES_H
#define CPROF_COMMON_QUERY_FIGURES_H

#include <stdint.h>

#include "common/base/amounts.h"

struct figure {
    char text[32];
};

struct figure figure_count(uint64_t count);                /* 1,996 */
struct figure figure_bytes(uint64_t bytes);                /* 512B, 24.3MB */
struct figure figure_duration(uint64_t ns);                /* 5.8ms */
struct figure figure_share(uint64_t part, uint64_t whole); /* 55%, 0.4%; at most 100% */
struct figure figure_error(uint32_t outcome);              /* ENOENT */

#define COUNT(count) (figure_count(count).text)
#define BYTES(bytes) (figure_bytes(bytes).text)
#define DURATION(ns) (figure_duration(ns).text)
#define SHARE(part, whole) (figure_share(part, whole).text)
#define ERROR_NAME(outcome) (figure_error(outcome).text)

static inline const char *plural(uint64_t count)
{
    return count == 1 ? "" : "s";
}

/* `amount` times part / whole, and at most `amount`. */
static inline uint64_t part_of(uint64_t amount, uint64_t part, uint64_t whole)
{
    return part >= whole ? (part ? amount : 0)
                         : (uint64_t)((unsigned __int128)amount * part / whole);
}

static inline uint64_t mean_of(uint64_t total, uint64_t count)
{
    return count ? total / count : 0;
}

#endif
