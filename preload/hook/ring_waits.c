#include "preload/hook/ring_waits.h"

#include <stddef.h>

#include "preload/cpu/sampler.h"
#include "preload/sys/compiler.h"
#include "preload/thread/bare_child.h"

/* clang-format off */
#define EACH_SHELTER(X) \
    X(0) X(1) X(2) X(3) X(4) X(5) X(6) X(7) X(8) X(9) X(10) X(11) X(12) X(13) X(14) X(15)
/* clang-format on */

typedef long ring_wait(long a, long b, long c, long d, long e, long f);

static ring_wait *sheltered[16];

static NOINLINE long wait_held(long a, long b, long c, long d, long e, long f, ring_wait *wait)
{
    if (bare_is_caller())
        return wait(a, b, c, d, e, f);
    sampler_hold(HOLD_RING_WAIT, true);
    long result = wait(a, b, c, d, e, f);
    sampler_hold(HOLD_RING_WAIT, false);
    return result;
}

#define SHELTER(index)                                                                             \
    static long shelter_##index(long a, long b, long c, long d, long e, long f)                    \
    {                                                                                              \
        return wait_held(a, b, c, d, e, f, sheltered[index]);                                      \
    }
EACH_SHELTER(SHELTER)

void *ring_waits_shelter(void *function)
{
    if (!sampler_is_on())
        return NULL;
#define TRY(index)                                                                                 \
    if (!sheltered[index] || sheltered[index] == function) {                                       \
        sheltered[index] = function;                                                               \
        return shelter_##index;                                                                    \
    }
    EACH_SHELTER(TRY)
    if (sampler_stop())
        sampler_note_gap("the program has loaded liburing too many times to keep its waits whole");
    return NULL;
}
