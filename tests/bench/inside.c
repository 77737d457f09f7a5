/* Calls of a static function. Its prologue is the usual one, which uftrace -P can patch too. */
#include "tests/bench/loop.h"

// NOLINTNEXTLINE(clang-diagnostic-unknown-attributes): the benchmark is built by gcc
__attribute__((noinline, optimize("O0"))) static long own_step(long value)
{
    return value + 1;
}

static void call_step(long calls)
{
    for (long i = 0; i < calls;)
        i = own_step(i);
}

int main(int argc, char **argv)
{
    return loop_main((struct loop_case[]){{"step", call_step}, {0}}, argc, argv);
}
