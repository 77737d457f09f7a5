/* Numbers, sizes, durations and words as people type them: spaces and letter case do not matter.
 * Each function returns false for anything else, and for a value past 64 bits. */
#ifndef CPROF_COMMON_BASE_QUANTITY_H
#define CPROF_COMMON_BASE_QUANTITY_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

bool quantity_is_space(char c);

/* Whether `size` bytes spell `word`, which is in lower case. */
bool quantity_spells(const char *bytes, size_t size, const char *word);
bool quantity_is_word(const char *value, const char *word);

bool quantity_count(const char *value, uint64_t *count);

/* 4096, 64k, 1.5 MB, 2GiB. Units are powers of 1024. */
bool quantity_bytes(const char *value, uint64_t *bytes);

/* 250us, 0.5 ms, 2s. Only 0 needs no unit. */
bool quantity_ns(const char *value, uint64_t *ns);

/* 2%, 0.5 %, or a bare 2, as millionths. */
bool quantity_percentage(const char *value, uint64_t *millionths);

#endif
