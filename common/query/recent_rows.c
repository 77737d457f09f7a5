#include "common/query/recent_rows.h"

enum { PLACE_BITS = 12 };

struct recent_rows {
    struct key_shape shape;
    struct row_key *places[1 << PLACE_BITS];
};

struct recent_rows *recent_rows_create(struct pool *pool, unsigned by)
{
    struct recent_rows *recent = pool_take(pool, sizeof *recent);
    struct row_key mask;
    dimensions_mask(&mask, by);
    if (recent)
        key_shape_of_mask(&recent->shape, &mask);
    return recent;
}

struct row_key **recent_rows_place(struct recent_rows *recent, const struct row_key *key)
{
    struct row_key **place =
        &recent->places[key_shape_hash(&recent->shape, key) >> (64 - PLACE_BITS)];
    if (*place && !key_shape_equal(&recent->shape, *place, key))
        *place = NULL;
    return place;
}
