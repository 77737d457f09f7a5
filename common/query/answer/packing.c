/* A packed row is a bit for each word that differs from the sample's, then those differences, then
 * the bins. A number is its length in bytes, and those bytes. It is read as the word that ends with
 * it, which the bits in front keep inside the row. The lengths of the differences stand together,
 * after their count, so that reading one need not wait for the one before it. */
#include "common/query/answer/packing.h"

#include <endian.h>

enum { WORDS = sizeof(struct row) / sizeof(uint64_t), GROUP_WORDS = 64 };

typedef uint64_t __attribute__((may_alias)) row_word;

/* Returns the end of the bytes. */
static uint8_t *put_number(uint8_t *length, uint8_t *at, uint64_t number)
{
    unsigned size = 8 - (unsigned)__builtin_clzll(number | 1) / 8;
    *length = (uint8_t)size;
    number = htole64(number);
    memcpy(at, &number, sizeof number);
    return at + size;
}

static uint64_t take_number(unsigned size, const uint8_t **at)
{
    uint64_t number;
    *at += size;
    memcpy(&number, *at - sizeof number, sizeof number);
    return le64toh(number) >> (64 - 8 * size);
}

static uint8_t *put_group(uint8_t *at, const row_word *words, const row_word *sample, size_t count)
{
    uint64_t differing = 0;
#pragma GCC unroll 64
    for (size_t i = 0; i < count; i++)
        differing |= (uint64_t)(words[i] != sample[i]) << i;
    uint8_t *lengths = (uint8_t *)mempcpy(at, &differing, sizeof differing) + 1;
    at = lengths + (lengths[-1] = (uint8_t)__builtin_popcountll(differing));
    for (; differing; differing &= differing - 1)
        at = put_number(lengths++, at,
                        words[__builtin_ctzll(differing)] ^ sample[__builtin_ctzll(differing)]);
    return at;
}

size_t packing_pack(uint8_t *bytes, const struct row *row, const struct row *sample)
{
    uint8_t *at = bytes;
    for (size_t i = 0; i < WORDS; i += GROUP_WORDS)
        at = put_group(at, (const row_word *)row + i, (const row_word *)sample + i,
                       WORDS - i < GROUP_WORDS ? WORDS - i : GROUP_WORDS);
    for (uint32_t i = 0; i < row->bin_count; i++)
        at = put_number(at + 1, put_number(at, at + 2, row->bins[i].ns), row->bins[i].count);
    return (size_t)(at - bytes);
}

void packing_unpack(struct row *row, struct bin *bins, const uint8_t *bytes,
                    const struct row *sample)
{
    memcpy(row, sample, sizeof *row);
    for (size_t i = 0; i < WORDS; i += GROUP_WORDS) {
        uint64_t differing;
        memcpy(&differing, bytes, sizeof differing);
        const uint8_t *lengths = bytes + sizeof differing + 1;
        for (bytes = lengths + lengths[-1]; differing; differing &= differing - 1)
            ((row_word *)row)[i + (size_t)__builtin_ctzll(differing)] ^=
                take_number(*lengths++, &bytes);
    }
    row->bins = bins;
    row->bin_capacity = ROW_MOST_BINS;
    for (uint32_t i = 0; i < row->bin_count; i++) {
        const uint8_t *lengths = bytes;
        bytes += 2;
        bins[i].ns = take_number(lengths[0], &bytes);
        bins[i].count = take_number(lengths[1], &bytes);
    }
}
