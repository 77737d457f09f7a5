/* PROGRAM COUNT SIZE allocates so many blocks, and frees none. */
#include <stdlib.h>

static char *volatile block;

int main(int argc, char **argv)
{
    if (argc != 3)
        return 2;
    size_t size = strtoul(argv[2], NULL, 10);
    for (long count = atol(argv[1]); count--;) {
        block = malloc(size);
        if (!block)
            return 1;
        *block = 1;
    }
    return 0;
}
