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

void dimensions_mask(struct row_key *mask, unsigned by)
{
    memset(mask, 0, sizeof *mask);
#define HIDDEN_KEY(field, type, dimensions, value)                                                 \
    memset(&mask->field, wants(by, dimensions) ? UINT8_MAX : 0, sizeof(type));
#define KEY(id, field, type, name, dimensions, ...) HIDDEN_KEY(field, KEY_TYPE_##type, dimensions, )
#include "common/query/dimensions.def"
}

void key_shape_of_mask(struct key_shape *shape, const struct row_key *mask)
{
    shape->count = 0;
    for (size_t offset = 0; offset < sizeof *mask; offset += sizeof(uint64_t)) {
        uint64_t bits = key_word_of(mask, (struct key_word){offset, UINT64_MAX});
        if (bits)
            shape->words[shape->count++] = (struct key_word){offset, bits};
    }
    uint64_t factor = 1;
    for (size_t i = 0; i < shape->count; i++)
        shape->factors[i] = factor *= 0x9e3779b97f4a7c15;
}

void key_shape_narrow(const struct key_shape *shape, struct row_key *key,
                      const struct row_key *finer)
{
    clear(key);
    for (const struct key_word *word = shape->words; word != shape->words + shape->count; word++) {
        uint64_t bits = key_word_of(key, (struct key_word){word->offset, ~word->mask}) |
                        key_word_of(finer, *word);
        memcpy((char *)key + word->offset, &bits, sizeof bits);
    }
}
