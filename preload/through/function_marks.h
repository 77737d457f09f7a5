/* Which parts of a module are functions that a site looks through, by the symbols in its file. */
#ifndef CPROF_PRELOAD_THROUGH_FUNCTION_MARKS_H
#define CPROF_PRELOAD_THROUGH_FUNCTION_MARKS_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* A bit stands for this much code, and goes by the function that holds its first byte. No call
 * returns to so near the start of a function that its neighbour would count. */
enum { FUNCTION_MARK_BYTES = 4 };

/* A large module has few marks, so only the stretches that have any take memory. */
enum { FUNCTION_STRETCH_BITS = 2048 };

struct function_marks {
    uint64_t start, bytes; /* addresses as in the file */
    uint8_t **stretches;
};

/* Reads the file once, and keeps nothing open. `loaded` is the module's ELF header in memory. It
 * marks nothing, and returns false, if the file is unreadable or no longer the one that was loaded.
 * Signals must be blocked. Async-signal-safe. */
bool function_marks_read(struct function_marks *marks, const char *path, const void *loaded);

static inline size_t function_marks_stretch_count(const struct function_marks *marks)
{
    return marks->bytes / FUNCTION_MARK_BYTES / FUNCTION_STRETCH_BITS + 1;
}

static inline bool function_marks_hold(const struct function_marks *marks, uint64_t address)
{
    uint64_t offset = address - marks->start, bit = offset / FUNCTION_MARK_BYTES;
    const uint8_t *bits =
        offset < marks->bytes ? marks->stretches[bit / FUNCTION_STRETCH_BITS] : NULL;
    return bits && bits[bit % FUNCTION_STRETCH_BITS / 8] >> bit % 8 & 1;
}

#endif
