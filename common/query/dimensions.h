/* The dimensions of dimensions.def, and the key that tells one row from another. */
#ifndef CPROF_COMMON_QUERY_DIMENSIONS_H
#define CPROF_COMMON_QUERY_DIMENSIONS_H

#include "common/query/call.h"

enum dimension_index {
#define DIMENSION(id, ...) DIMENSION_##id,
#include "common/query/dimensions.def"
    DIMENSIONS
};

enum dimension {
#define DIMENSION(id, ...) BY_##id = 1 << DIMENSION_##id,
#include "common/query/dimensions.def"
};

#define KEY_TYPE_TEXT const char *
#define KEY_TYPE_ID int32_t
#define KEY_TYPE_NS uint64_t /* of an interval, which a key has if its span_ns is not 0 */
#define KEY_TYPE_RANK int32_t
#define KEY_TYPE_ERROR uint16_t /* enum outcome without its flag; see outcome_name() */
#define KEY_TYPE_FUNCTION const struct function *
#define KEY_TYPE_LOCK struct lock *
#define KEY_TYPE_STACK const struct stack *
#define KEY_TYPE_PATH const struct path *

/* A field is NULL or 0 (the rank: -1) when it was not asked for, does not apply or is unknown. */
struct row_key {
#define KEY(id, field, type, ...) KEY_TYPE_##type field;
#define HIDDEN_KEY(field, type, ...) type field;
#include "common/query/dimensions.def"
};

/* Both fill the fields of the dimensions in `by`, and zero every other byte of *key, so that keys
 * can be compared as bytes. Only BY_SITE and BY_STACK may read debug information. */
void dimensions_key_of(struct row_key *key, unsigned by, struct names *names,
                       const struct call *call);
void dimensions_narrow(struct row_key *key, unsigned by, const struct row_key *finer);

/* Sets all bits in the fields of the dimensions in `by`, and none elsewhere. */
void dimensions_mask(struct row_key *mask, unsigned by);

enum { KEY_WORDS = sizeof(struct row_key) / sizeof(uint64_t) };

/* A key is long, and most of it is zero in any one table. These are the words that a table fills.
 * The functions below look only at those, and so take keys that are finer than the table. */
struct key_shape {
    size_t count;
    struct key_word {
        size_t offset;
        uint64_t mask;
    } words[KEY_WORDS];
    uint64_t factors[KEY_WORDS]; /* of the hash: with one each, no product waits for another */
};

void key_shape_of_mask(struct key_shape *shape, const struct row_key *mask);

/* As dimensions_narrow(). */
void key_shape_narrow(const struct key_shape *shape, struct row_key *key,
                      const struct row_key *finer);

static inline uint64_t key_word_of(const struct row_key *key, struct key_word word)
{
    uint64_t bits;
    memcpy(&bits, (const char *)key + word.offset, sizeof bits);
    return bits & word.mask;
}

/* Its upper bits are the good ones. */
static inline uint64_t key_shape_hash(const struct key_shape *shape, const struct row_key *key)
{
    uint64_t hash = 0;
    for (size_t i = 0; i < shape->count; i++)
        hash += key_word_of(key, shape->words[i]) * shape->factors[i];
    return hash;
}

static inline bool key_shape_equal(const struct key_shape *shape, const struct row_key *a,
                                   const struct row_key *b)
{
    uint64_t difference = 0;
    for (size_t i = 0; i < shape->count; i++)
        difference |= key_word_of(a, shape->words[i]) ^ key_word_of(b, shape->words[i]);
    return !difference;
}

#endif
