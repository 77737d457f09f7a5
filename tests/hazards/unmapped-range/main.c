#include <sys/mman.h>

#include "tests/hazards/hazard.h"

enum { PAGE_BYTES = 4096, RANGE_BYTES = 64 << 20, FILES = 20000 };

int main(void)
{
    mark();
    char *range = mmap(NULL, RANGE_BYTES, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    munmap(range, RANGE_BYTES);
    for (int i = 0; i < FILES; i++) {
        char path[32];
        snprintf(path, sizeof path, "/absent/%d", i);
        access(path, F_OK);
    }
    int mapped = 0;
    for (int at = 0; at < RANGE_BYTES; at += PAGE_BYTES)
        mapped += !mincore(range + at, PAGE_BYTES, &(unsigned char){0});
    printf("%d pages mapped\n", mapped);
    return 0;
}
