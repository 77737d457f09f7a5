#include "common/query/recent_rows.h"

enum { PLACE_BITS = 12, KEY_WORDS = sizeof(struct row_key) / sizeof(uint64_t) };

struct recent_rows {
    size_t word_count;
    struct word {
        size_t offset;
        uint64_t mask;
    } words[KEY_WORDS];
    struct row_key *places[1 << PLACE_BITS];
};

static uint64_t word_at(const struct row_key *key, size_t offset)
{
    uint64_t word;
    memcpy(&word, (const char *)key + offset, sizeof word);
    return word;
}

/* The table's own bytes are those that narrowing takes from its input. A bool holds only 0 or 1. */
struct recent_rows *recent_rows_create(struct pool *pool, unsigned by)
{
    struct recent_rows *recent = pool_take(pool, sizeof *recent);
    struct row_key input = {0}, from_zeros, from_ones;
    dimensions_narrow(&from_zeros, by, &input);
    memset(&input, 1, sizeof input);
    dimensions_narrow(&from_ones, by, &input);
    for (size_t offset = 0; recent && offset < sizeof input; offset += sizeof(uint64_t)) {
        uint64_t mask = (word_at(&from_zeros, offset) ^ word_at(&from_ones, offset)) * UINT8_MAX;
        if (mask)
            recent->words[recent->word_count++] = (struct word){offset, mask};
    }
    return recent;
}

struct row_key **recent_rows_place(struct recent_rows *recent, const struct row_key *key)
{
    const struct word *end = recent->words + recent->word_count;
    uint64_t hash = 0;
    for (const struct word *word = recent->words; word != end; word++)
        hash = (hash + (word_at(key, word->offset) & word->mask)) * 0x9e3779b97f4a7c15;
    struct row_key **place = &recent->places[hash >> (64 - PLACE_BITS)];
    for (const struct word *word = recent->words; *place && word != end; word++) {
        if ((word_at(key, word->offset) ^ word_at(*place, word->offset)) & word->mask)
            *place = NULL;
    }
    return place;
}
