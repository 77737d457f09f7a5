/* A packed row is a bit for each word that differs from the sample's, then those differences, then
 * the bins. Each number is its length in bytes, and those bytes. One is read as the word that ends
 * with it, which the bits in front keep inside the row. */
#include "common/query/answer/packing.h"

#include <endian.h>

enum { WORDS = sizeof(struct row) / sizeof(uint64_t), GROUP_WORDS = 64 };

typedef uint64_t __attribute__((may_alias)) row_word;

static uint8_t *put_number(uint8_t *at, uint64_t number)
{
    unsigned size = 8 - (unsigned)__builtin_clzll(number | 1) / 8;
    *at = (uint8_t)size;
    number = htole64(number);
    memcpy(at + 1, &number, sizeof number);
    return at + 1 + size;
}

static uint64_t take_number(const uint8_t **at)
{
    uint64_t number;
    unsigned size = **at;
    *at += 1 + size;
    memcpy(&number, *at - sizeof number, sizeof number);
    return le64toh(number) >> (64 - 8 * size);
}

static uint8_t *put_group(uint8_t *at, const row_word *words, const row_word *sample, size_t count)
{
    uint64_t differing = 0;
#pragma GCC unroll 64
    for (size_t i = 0; i < count; i++)
        differing |= (uint64_t)(words[i] != sample[i]) << i;
    at = mempcpy(at, &differing, sizeof differing);
    for (; differing; differing &= differing - 1)
        at = put_number(at, words[__builtin_ctzll(differing)] ^ sample[__builtin_ctzll(differing)]);
    return at;
}

size_t packing_pack(uint8_t *bytes, const struct row *row, const struct row *sample)
{
    uint8_t *at = bytes;
    for (size_t i = 0; i < WORDS; i += GROUP_WORDS)
        at = put_group(at, (const row_word *)row + i, (const row_word *)sample + i,
                       WORDS - i < GROUP_WORDS ? WORDS - i : GROUP_WORDS);
    for (uint32_t i = 0; i < row->bin_count; i++)
        at = put_number(put_number(at, row->bins[i].ns), row->bins[i].count);
    return (size_t)(at - bytes);
}

void packing_unpack(struct row *row, struct bin *bins, const uint8_t *bytes,
                    const struct row *sample)
{
    memcpy(row, sample, sizeof *row);
    for (size_t i = 0; i < WORDS; i += GROUP_WORDS) {
        uint64_t differing;
        memcpy(&differing, bytes, sizeof differing);
        for (bytes += sizeof differing; differing; differing &= differing - 1)
            ((row_word *)row)[i + (size_t)__builtin_ctzll(differing)] ^= take_number(&bytes);
    }
    row->bins = bins;
    row->bin_capacity = ROW_MOST_BINS;
    for (uint32_t i = 0; i < row->bin_count; i++) {
        bins[i].ns = take_number(&bytes);
        bins[i].count = take_number(&bytes);
    }
}
