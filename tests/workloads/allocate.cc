/* Uses every way to allocate, across threads and a fork, and prints who served the blocks.
 * With an argument, it also writes past the end of a block. */
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <malloc.h>
#include <string>
#include <sys/wait.h>
#include <thread>
#include <unistd.h>

static void allocate()
{
    for (int i = 1; i <= 100; i++) {
        void *aligned = nullptr;
        if (posix_memalign(&aligned, 256, i * 100))
            abort();
        free(aligned);
        free(realloc(calloc(i, 10), i * 1000));
        free(strdup("libc's own allocation"));
        delete new std::string(i * 10, 'x');
    }
    fdatasync(-1);
}

int main(int argc, char **)
{
    std::thread(allocate).join();
    if (fork() == 0) {
        allocate();
        _exit(0);
    }
    int status = -1;
    wait(&status);
    allocate();

    /* Each allocator has size classes of its own. */
    char *small = static_cast<char *>(malloc(9)), *large = static_cast<char *>(malloc(1100));
    printf("child %d, sizes %zu %zu\n", status, malloc_usable_size(small),
           malloc_usable_size(large));
    fflush(stdout);
    if (argc > 1)
        memset(small, 0, 8 + argc);
    free(small);
    free(large);
    return 0;
}
