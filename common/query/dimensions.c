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

/* The source frames of a stack, from its innermost place outwards as far as this one. It shares
 * names.stacks, whose other keys start with a depth and so never equal it. */
struct stack_prefix {
    const struct stack_prefix *inner;
    const struct source_frame *frames;
    const struct stack *first; /* that ended here */
};

/* One stack for all that have the same frames, as the copies of an unrolled loop do. */
static const struct stack *key_stack(struct names *names, const struct call *call)
{
    const struct stack *stack = call->stack;
    struct stack_prefix *prefix = NULL;
    for (size_t i = 0; stack && i < stack->depth; i++) {
        struct stack_prefix key = {prefix,
                                   .frames = names_resolve(names, stack->places[i])->frames};
        prefix = map_get(&names->stacks, names->pool, &key, offsetof(struct stack_prefix, first),
                         sizeof key);
        if (!prefix)
            return stack;
    }
    if (prefix && !prefix->first)
        prefix->first = stack;
    return prefix ? prefix->first : stack;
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
