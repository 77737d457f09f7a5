/* What has been worked out before, by a hash of the question. Threads and signal handlers share it
 * with no lock, as an entry is one word. A newer answer may push out an older one. */
#ifndef CPROF_PRELOAD_PYTHON_KNOWN_H
#define CPROF_PRELOAD_PYTHON_KNOWN_H

#include "preload/python/interpreter.h"

enum { KNOWN_VALUE_BITS = 34 };

INLINE uint64_t known_mix(uint64_t hash, uint64_t word)
{
    return ((hash << 32 | hash >> 32) ^ word) * 0x9e3779b97f4a7c15U;
}

/* 0 if there is no answer. */
INLINE uint64_t known_recall(const struct python_interpreter *python, uint64_t hash)
{
    uint64_t entry =
        __atomic_load_n(&python->known[hash >> (64 - PYTHON_KNOWN_BITS)], __ATOMIC_RELAXED);
    uint64_t value = entry & ((1UL << KNOWN_VALUE_BITS) - 1);
    return (entry ^ hash << PYTHON_KNOWN_BITS) >> KNOWN_VALUE_BITS ? 0 : value;
}

INLINE uint64_t known_remember(struct python_interpreter *python, uint64_t hash, uint64_t value)
{
    uint64_t check = hash << PYTHON_KNOWN_BITS >> KNOWN_VALUE_BITS << KNOWN_VALUE_BITS;
    __atomic_store_n(&python->known[hash >> (64 - PYTHON_KNOWN_BITS)], check | value,
                     __ATOMIC_RELAXED);
    return value;
}

#endif
