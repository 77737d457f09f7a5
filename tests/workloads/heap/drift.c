/* drift old|new: two sites with the same peak and calls in both runs. In the new one, `regrown`
 * only allocates more bytes over time, and `leaky` only leaves its block behind. */
#include <stdlib.h>
#include <string.h>

static void *volatile block;

static __attribute__((noinline)) void regrown(size_t size)
{
    block = malloc(size);
    free(block);
}

static __attribute__((noinline)) void leaky(int leaks)
{
    void *own = block = malloc(1000);
    regrown(1);
    if (!leaks)
        free(own);
}

int main(int argc, char **argv)
{
    int is_new = argc > 1 && !strcmp(argv[1], "new");
    regrown(1000000);
    regrown(is_new ? 500000 : 1000);
    leaky(is_new);
    return 0;
}
