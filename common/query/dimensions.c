#include "common/query/dimensions.h"

#define KEY_HEADERS
#include "common/query/dimensions.def"
#undef KEY_HEADERS

_Static_assert(DIMENSIONS < 32, "a bit for each dimension");

static bool wants(unsigned by, unsigned dimensions)
{
    return !dimensions || by & dimensions;
}

static void clear(struct row_key *key)
{
    memset(key, 0, sizeof *key);
    key->rank = -1;
}

void dimensions_key_of(struct row_key *key, unsigned by, struct names *names,
                       const struct call *call)
{
    clear(key);
#define HIDDEN_KEY(field, type, dimensions, value)                                                 \
    key->field = wants(by, dimensions) ? (value) : key->field;
#define KEY(id, field, type, name, dimensions, slot, frame, traits, value)                         \
    HIDDEN_KEY(field, type, dimensions, value)
#include "common/query/dimensions.def"
}

void dimensions_narrow(struct row_key *key, unsigned by, const struct row_key *finer)
{
    clear(key);
#define HIDDEN_KEY(field, type, dimensions, value)                                                 \
    key->field = wants(by, dimensions) ? finer->field : key->field;
#define KEY(id, field, type, name, dimensions, ...) HIDDEN_KEY(field, type, dimensions, )
#include "common/query/dimensions.def"
}
