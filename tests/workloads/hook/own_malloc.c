/* With -DOWN, has a malloc of its own. Either way it reaches libc's by a private name. */
#include <stdio.h>
#include <stdlib.h>

void *__libc_malloc(size_t size);

#ifdef OWN
void *malloc(size_t size)
{
    return __libc_malloc(size);
}
#endif

int main(void)
{
    free(__libc_malloc(10));
    return puts("done") < 0;
}
