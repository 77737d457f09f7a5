/* A long table says the same few things again and again. This keeps the texts of recent cells, so
 * that each is put in words and checked once. */
#ifndef CPROF_CLI_OUTPUT_CELL_MEMORY_H
#define CPROF_CLI_OUTPUT_CELL_MEMORY_H

#include "common/query/columns.h"
#include "common/screen/grid.h"

enum { CELL_MEMORY_BITS = 12 };

/* Cells with equal keys have equal texts. */
struct cell_key {
    uint64_t form, value;
};

/* Zero is empty. */
struct cell_memory {
    struct known_cell {
        struct cell_key key;
        uint8_t size;
        char text[111]; /* grid_is_plain() */
    } cells[1 << CELL_MEMORY_BITS];
};

/* `manner` is whatever else decides the text. */
static inline struct cell_key cell_key_of(enum column_id id, uint32_t manner, uint64_t value)
{
    return (struct cell_key){(uint64_t)manner << 32 | (id + 1), value};
}

/* All in a row's counts that decides how its figures are written. */
static inline uint32_t cell_manner_of(const struct counts *counts)
{
    return counts->estimated | counts->is_partial << 1 | (counts->timed || counts->total_ns) << 2 |
           counts_have_typical_times(counts) << 3 | !counts->heap.most_size << 4;
}

static inline struct known_cell *cell_memory_place(struct cell_memory *memory, struct cell_key key)
{
    uint64_t hash = (key.value + (key.form << 24)) * 0x9e3779b97f4a7c15;
    return &memory->cells[hash >> (64 - CELL_MEMORY_BITS)];
}

/* NULL if it is not known. */
static inline const struct known_cell *cell_memory_find(struct cell_memory *memory,
                                                        struct cell_key key)
{
    const struct known_cell *known = cell_memory_place(memory, key);
    return known->key.form == key.form && known->key.value == key.value ? known : NULL;
}

/* Returns `text`. One that is long or needs escapes stays unknown. */
static inline const char *cell_memory_keep(struct cell_memory *memory, struct cell_key key,
                                           const char *text)
{
    struct known_cell *known = cell_memory_place(memory, key);
    size_t size = strlen(text);
    if (size < sizeof known->text && grid_is_plain(text, size)) {
        known->key = key;
        known->size = (uint8_t)size;
        memcpy(known->text, text, size + 1);
    }
    return text;
}

#endif
