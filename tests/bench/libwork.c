#include "tests/bench/libwork.h"

#include "tests/bench/loop.h"

void work_empty(void)
{
}

void work_nest(void (*callback)(int depth), int depth)
{
    callback(depth - 1);
}

void work_spin(double ns)
{
    double start = now_ns();
    while (now_ns() - start < ns)
        continue;
}

void work_steps(long steps)
{
    while (steps--)
        __asm__ volatile("" : "+r"(steps));
}

void work_spinning_parent(void (*child)(void), long children)
{
    for (long i = 0; i < children; i++) {
        for (int reading = 0; reading < 4; reading++)
            now_ns();
        child();
    }
}

void work_parent(void (*child)(void), long children)
{
    uint64_t state = 1;
    for (long i = 0; i < children; i++) {
        for (int step = 0; step < 64; step++) {
            state = state * 6364136223846793005u + 1;
            __asm__ volatile("" : "+r"(state));
        }
        child();
    }
}
