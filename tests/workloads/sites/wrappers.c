/* Allocates through wrappers of its own: ROUNDS times on each line that ends in a name, and 50
 * times as often through xmalloc. With a second argument it then keeps libc busy. */
#include <alloca.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

void *pool_get(size_t size);

static inline __attribute__((always_inline)) void *checked(size_t size)
{
    void *block = malloc(size);
    if (!block)
        abort();
    return block;
}

static __attribute__((noinline)) void *xmalloc(size_t size)
{
    return checked(size);
}

/* Its frame has another size each time. */
static __attribute__((noinline)) void *padded(size_t size)
{
    __asm__ volatile("" : : "r"(alloca(size)) : "memory");
    return checked(size);
}

static inline __attribute__((always_inline)) void *inline_get(size_t size)
{
    return checked(size);
}

static __attribute__((noinline)) void scan(void)
{
    static char bytes[1 << 20];
    memset(bytes, 'x', sizeof bytes - 1);
    while (clock() < CLOCKS_PER_SEC / 5)
        for (int i = 0; i < 20; i++)
            __asm__ volatile("" : : "r"(strlen(bytes)) : "memory"); // scan
}

int main(int argc, char **argv)
{
    int rounds = atoi(argv[1]);
    for (int i = 0; i < rounds; i++) {
        for (int j = 0; j < 25; j++) {
            free(xmalloc(8));  // first
            free(xmalloc(16)); // second
        }
        free(padded(16 + i % 7 * 64)); // padded
        free(inline_get(24));          // inlined
        free(pool_get(32));            // library
        free(strdup(argv[0]));         // libc
    }
    if (argc > 2)
        scan();
}
