/* Loops of calls that reach malloc and free through wrappers, one or six deep. */
#include "tests/bench/loop.h"

#define LEVEL(name, inner)                                                                         \
    static __attribute__((noinline)) void wrapper_##name(void)                                     \
    {                                                                                              \
        inner;                                                                                     \
    }
LEVEL(1, free(malloc(64)))
LEVEL(2, wrapper_1())
LEVEL(3, wrapper_2())
LEVEL(4, wrapper_3())
LEVEL(5, wrapper_4())
LEVEL(6, wrapper_5())

static void shallow(long calls)
{
    for (long i = 0; i < calls; i += 2)
        wrapper_1();
}

static void deep(long calls)
{
    for (long i = 0; i < calls; i += 2)
        wrapper_6();
}

int main(int argc, char **argv)
{
    static const struct loop_case cases[] = {{"shallow", shallow}, {"deep", deep}, {0}};
    return loop_main(cases, argc, argv);
}
