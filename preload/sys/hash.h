/* A quick hash for the library's tables. */
#ifndef CPROF_PRELOAD_SYS_HASH_H
#define CPROF_PRELOAD_SYS_HASH_H

#include <stddef.h>
#include <stdint.h>

static inline uint64_t hash_word(uint64_t seed, uint64_t word)
{
    uint64_t mixed = (seed ^ word) * 0x9e3779b97f4a7c15U;
    return mixed ^ mixed >> 32;
}

static inline uint32_t hash_bytes(uint64_t seed, const void *bytes, size_t size)
{
    const unsigned char *at = bytes;
    uint64_t word = 0;
    seed = hash_word(seed, size << 32);
    for (size_t i = 0; i + 8 < size; i += 8) {
        __builtin_memcpy(&word, at + i, 8);
        seed = hash_word(seed, word);
    }
    /* The last word may overlap the one before: a loop over the odd bytes would be mispredicted. */
    if (size >= 8)
        __builtin_memcpy(&word, at + size - 8, 8);
    for (size_t i = 0; size < 8 && i < size; i++)
        word = word << 8 | at[i]; /* NOLINT: the analyser cannot read a struct as bytes */
    return (uint32_t)hash_word(hash_word(seed, word), 0);
}

#endif
