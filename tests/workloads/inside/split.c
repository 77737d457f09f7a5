/* gcc inlines the first test of `guarded` into main, and makes the rest a function of its own. The
 * whole function stays too, for the pointer. `small` is always inlined. */
#include <stdio.h>

volatile int enabled = 1, sink;

void guarded(int n)
{
    if (__builtin_expect(!enabled, 1))
        return;
    for (int i = 0; i < n; i++)
        fprintf(stderr, "%d %d %d\n", i, sink, sink), fputs("a", stderr), fflush(stderr);
    fputs("b", stderr), fputs("c", stderr), fputs("d", stderr), fflush(stderr);
}

static inline __attribute__((always_inline)) void small(void)
{
    sink++;
}

void (*volatile pointer)(int) = guarded;

int main(void)
{
    for (int i = 0; i < 3; i++)
        guarded(sink);
    guarded(2);
    for (int i = 0; i < 5; i++)
        pointer(i);
    small(); /* the inlined call */
}
