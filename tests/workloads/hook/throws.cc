/* Throws through two traced calls, again and again, then calls on from deeper in the stack. */
#include <cstdio>
#include <stdexcept>

#include "work.h"

static int cleanups;

struct Cleanup {
    ~Cleanup()
    {
        cleanups++;
    }
};

static int fail(int)
{
    Cleanup cleanup;
    throw std::runtime_error("failed");
}

static int pass_on(int value)
{
    Cleanup cleanup;
    return work_through(fail, value);
}

__attribute__((noinline)) static int go_deeper(int value)
{
    volatile char room[4096];
    room[0] = 0;
    return work_step(value) + room[0];
}

int main()
{
    int caught = 0;
    for (int i = 0; i < 50; i++) {
        try {
            work_through(pass_on, i);
        } catch (const std::runtime_error &) {
            caught = go_deeper(caught);
        }
    }
    std::printf("%d %d\n", caught, cleanups);
}
