#include <dlfcn.h>
#include <link.h>

#include "tests/hazards/hazard.h"

static int wait_for_thread(struct dl_phdr_info *module, size_t size, void *data)
{
    (void)module, (void)size, (void)data;
    in_thread(mark_routine);
    return 1;
}

int main(void)
{
    /* A deadlock ends the case rather than the test's patience. */
    alarm(20);
    printf("loaded: %d\n", dlopen("libwaits.so", RTLD_LAZY) != NULL);
    printf("iterated: %d\n", dl_iterate_phdr(wait_for_thread, NULL));
    return 0;
}
