#include <dlfcn.h>
#include <pthread.h>
#include <sys/mman.h>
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

/* A child sets it, so that no call of this process tells of it. */
static void limit_from_outside(void)
{
    pid_t parent = getpid();
    if (!fork())
        _exit(prlimit(parent, RLIMIT_AS, &(struct rlimit){256 * MIB, 256 * MIB}, NULL));
    wait(NULL);
}

static void allocate_under_new_limit(void)
{
    for (int i = 0; i < 3; i++) {
        if (i == 2)
            limit_from_outside();
        void *block = malloc(180 * MIB);
        printf("allocated %d\n", block != NULL);
        free(block);
    }
}

static void map_under_new_limit(void)
{
    limit_from_outside();
    printf("mapped %d\n",
           mmap(NULL, 180 * MIB, PROT_READ, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0) != MAP_FAILED);
}

static void *do_nothing(void *argument)
{
    return argument;
}

static void start_thread_under_new_limit(void)
{
    pthread_t thread;
    limit_from_outside();
    printf("started: %d\n", pthread_create(&thread, NULL, do_nothing, NULL));
}

static __attribute__((noinline)) void grow_stack(void)
{
    volatile char deep[4 * MIB];
    for (size_t i = sizeof deep; i; i -= 1024)
        deep[i - 1] = 1;
    printf("grew %d\n", deep[1023]);
}

static void grow_stack_under_new_limit(void)
{
    limit_from_outside();
    grow_stack();
}

static void load_under_new_limit(void)
{
    limit_from_outside();
    printf("loaded %d\n", dlopen("libm.so.6", RTLD_NOW) != NULL);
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
    in_child("malloc", allocate_under_new_limit);
    in_child("mmap", map_under_new_limit);
    in_child("thread", start_thread_under_new_limit);
    in_child("stack", grow_stack_under_new_limit);
    in_child("library", load_under_new_limit);
    return 0;
}
