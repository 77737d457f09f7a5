/* Calls access() from a copy of a function outside any module, as a JIT compiler's code would.
 * Prints its pid and the copy's address, then waits for the end of its input. */
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

typedef int caller(int (*function)(const char *, int), const char *path);
extern char __start_copied[], __stop_copied[];

__attribute__((section("copied"), used, no_stack_protector)) static int
original(int (*function)(const char *, int), const char *path)
{
    return function(path, F_OK) + 1;
}

int main(void)
{
    size_t size = __stop_copied - __start_copied;
    char *copy =
        mmap(NULL, size, PROT_READ | PROT_WRITE | PROT_EXEC, MAP_PRIVATE | MAP_ANON, -1, 0);
    memcpy(copy, __start_copied, size);
    __builtin___clear_cache(copy, copy + size);
    ((caller *)copy)(access, "/");
    printf("%d %lx\n", getpid(), (unsigned long)copy);
    fflush(stdout);
    return getchar() != EOF;
}
