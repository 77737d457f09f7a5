/* Allocates and frees by libc's private names, which no wrapper sees. */
#include <stdlib.h>

extern void *__libc_malloc(size_t size);
extern void __libc_free(void *block);

int main(void)
{
    free(__libc_malloc(40));
    for (int i = 0; i < 100; i++)
        __libc_free(malloc(72));
    return !malloc(72);
}
