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

#endif
