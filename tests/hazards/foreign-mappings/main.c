#include <stdbool.h>
#include <sys/mman.h>
#include <sys/syscall.h>

#include "tests/hazards/hazard.h"

enum { PAGE = 64 << 10, ANONYMOUS = MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE };

/* Returns whether it succeeded. */
typedef bool treatment(char *start, size_t size);

static bool unmap(char *start, size_t size)
{
    return !munmap(start, size);
}

static bool unmap_directly(char *start, size_t size)
{
    return !syscall(SYS_munmap, start, size);
}

static bool protect(char *start, size_t size)
{
    return !mprotect(start, size, PROT_NONE);
}

static bool erase(char *start, size_t size)
{
    return !madvise(start, size, MADV_REMOVE);
}

static bool keep_from_children(char *start, size_t size)
{
    return !madvise(start, size, MADV_DONTFORK);
}

static bool replace(char *start, size_t size)
{
    return mmap(start, size, PROT_NONE, ANONYMOUS | MAP_FIXED, -1, 0) == start;
}

static bool replace_end(char *start, size_t size)
{
    return replace(start + size - PAGE, PAGE);
}

static bool move_away(char *start, size_t size)
{
    void *to = mmap(NULL, size, PROT_NONE, ANONYMOUS, -1, 0);
    return mremap(start, size, size, MREMAP_MAYMOVE | MREMAP_FIXED, to) == to;
}

static treatment *treat;
static int wake[2];
static pthread_barrier_t started;

static void *wait_in_a_call(void *unused)
{
    pthread_barrier_wait(&started);
    return read(wake[0], &(char){0}, 1) == 1 ? unused : wake;
}

static void treat_all(void)
{
    pthread_t thread;
    if (pipe(wake) || pthread_barrier_init(&started, NULL, 2) ||
        pthread_create(&thread, NULL, wait_in_a_call, NULL) ||
        mmap(NULL, PAGE, PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0) == MAP_FAILED)
        abort();
    pthread_barrier_wait(&started);
    usleep(20000);
    FILE *maps = fopen("/proc/self/maps", "r");
    char line[512], mode[8], *from, *to;
    while (fgets(line, sizeof line, maps))
        if (sscanf(line, "%p-%p %7s", (void **)&from, (void **)&to, mode) == 3 && mode[3] == 's' &&
            !treat(from, (size_t)(to - from)))
            abort();
    if (write(wake[1], "", 1) != 1 || pthread_join(thread, NULL))
        abort();
    mark();
    in_child("its child", mark);
}

int main(void)
{
    treatment *const treatments[] = {
        unmap, unmap_directly, protect, erase, keep_from_children, replace_end, replace, move_away};
    for (int i = 0; i < 4; i++)
        mark();
    for (size_t i = 0; i < sizeof treatments / sizeof *treatments; i++) {
        treat = treatments[i];
        in_child("treated", treat_all);
    }
    return 0;
}
