/* An array that grows without moving, so that other threads and signal handlers can go on using
 * its elements. Each segment is twice the one before. Lock-free; all zeros is an empty one. */
#ifndef CPROF_PRELOAD_ANNOTATE_SEGMENTS_H
#define CPROF_PRELOAD_ANNOTATE_SEGMENTS_H

#include <stddef.h>
#include <stdint.h>

#include "preload/sys/arena.h"
#include "preload/sys/compiler.h"

enum { SEGMENTS_FIRST_BITS = 4, SEGMENTS_COUNT = 33 - SEGMENTS_FIRST_BITS };

struct segments {
    char *starts[SEGMENTS_COUNT];
};

/* The element at `index`, zero until written. NULL when memory is out. */
INLINE void *segments_at(struct segments *array, uint32_t index, size_t element_size)
{
    uint64_t place = (uint64_t)index + (1 << SEGMENTS_FIRST_BITS);
    unsigned bit = 63 ^ (unsigned)__builtin_clzll(place), segment = bit - SEGMENTS_FIRST_BITS;
    char *start = arena_peek(&array->starts[segment]);
    if (UNLIKELY(!start) && !(start = arena_once(&array->starts[segment], element_size << bit)))
        return NULL;
    return start + (place ^ (uint64_t)1 << bit) * element_size;
}

#endif
