#include "preload/heap/operators.h"

#include "preload/heap/heap.h"
#include "preload/profile/gap.h"
#include "preload/profile/op.h"

/* No form takes more than three words. */
typedef uintptr_t operator_function(uintptr_t a, uintptr_t b, uintptr_t c);

/* The standard has twenty forms. */
#define EIGHT(each, n)                                                                             \
    each(n##0) each(n##1) each(n##2) each(n##3) each(n##4) each(n##5) each(n##6) each(n##7)
#define EACH_PLACE(each) EIGHT(each, 00) EIGHT(each, 01) EIGHT(each, 02) EIGHT(each, 03)
enum { PLACES = 32 };

static struct place {
    uintptr_t definition;
    uint32_t op;
} places[PLACES];

/* An operator that does call malloc has had its block dealt with there. Nothing is held across the
 * call, which may throw. */
static NOINLINE uintptr_t follow_new(uintptr_t size, uintptr_t b, uintptr_t c,
                                     const struct place *place)
{
    int64_t bytes_left = sampling_locals.bytes_left;
    sampling_locals.latest = 0;
    uintptr_t block = ((operator_function *)place->definition)(size, b, c);
    if (block && sampling_locals.bytes_left == bytes_left && sampling_locals.latest != block &&
        !sampling_passes(size))
        heap_allocated(place->op, block, size);
    return block;
}

static uintptr_t call_operator(uintptr_t a, uintptr_t b, uintptr_t c, const struct place *place)
{
    if (place->op != OP_NONE)
        return follow_new(a, b, c, place);
    if (sampling_may_follow(a))
        heap_freeing(a);
    return ((operator_function *)place->definition)(a, b, c);
}

#define STAND_IN(n)                                                                                \
    static uintptr_t stand_in_##n(uintptr_t a, uintptr_t b, uintptr_t c)                           \
    {                                                                                              \
        return call_operator(a, b, c, &places[n]);                                                 \
    }
EACH_PLACE(STAND_IN)

/* A table of pointers would have to be relocated in every process. */
static uintptr_t stand_in_at(int index)
{
#define CHOOSE(n) stand_in = index == (n) ? (uintptr_t)stand_in_##n : stand_in;
    uintptr_t stand_in = 0;
    EACH_PLACE(CHOOSE)
    return stand_in;
}

uintptr_t operators_stand_in(uintptr_t definition, uint32_t op)
{
    for (int i = 0; i < PLACES; i++) {
        uintptr_t known = 0;
        if (__atomic_compare_exchange_n(&places[i].definition, &known, definition, false,
                                        __ATOMIC_RELAXED, __ATOMIC_RELAXED))
            places[i].op = op;
        else if (known != definition || places[i].op != op)
            continue;
        return stand_in_at(i);
    }
    gap_note(GAP_UNTRACED_CALLS, "heap blocks", "too many allocators define operator new");
    return definition;
}
