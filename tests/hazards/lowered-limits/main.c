#include <sys/resource.h>

#include "tests/hazards/hazard.h"

enum { MIB = 1 << 20 };

static void run_under(int resource, rlim_t limit)
{
    setrlimit(resource, &(struct rlimit){limit, limit});
    execl("/proc/self/exe", "app", "limited", NULL);
    abort();
}

static void little_memory(void)
{
    run_under(RLIMIT_AS, 256 * MIB);
}

static void no_files(void)
{
    run_under(RLIMIT_FSIZE, 0);
}

int main(int argc, char **argv)
{
    mark();
    if (argc > 1) {
        void *block = malloc(180 * MIB);
        printf("%s: allocated %d\n", argv[1], block != NULL);
        free(block);
        return 0;
    }
    in_child("address space", little_memory);
    in_child("file size", no_files);
    return 0;
}
