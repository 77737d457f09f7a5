/* Walks made-up stacks, through the library of tests/unwind. None may fault.
 * Usage: unwind_wild garbage|vanished|damaged|unloaded LIBRARY */
#include <dlfcn.h>
#include <pthread.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

enum { WORDS = 2048, ROOM = 64 };

static int (*check_walk)(uintptr_t, uintptr_t, uintptr_t, uintptr_t *, int);
static int (*check_dlclose)(void *);
static void (*check_forget)(void);
static const char *library;
static size_t page;
static long steps;

static int walk(uintptr_t code, const void *stack, const void *frame)
{
    uintptr_t codes[ROOM];
    int count = check_walk(code, (uintptr_t)stack, (uintptr_t)frame, codes, ROOM);
    steps += count - 1;
    return count;
}

static void *map(size_t bytes)
{
    return mmap(NULL, bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
}

static uintptr_t in_libc(void)
{
    return (uintptr_t)dlsym(RTLD_DEFAULT, "qsort") + (uintptr_t)random() % 600000;
}

/* Return addresses anywhere in libc, between pointers into and beyond the stack. */
static void garbage(void)
{
    size_t bytes = (WORDS * sizeof(uintptr_t) + page - 1) & -page;
    char *area = map(bytes + 2 * page);
    uintptr_t *words = (uintptr_t *)(area + page + bytes) - WORDS;
    mprotect(area, page, PROT_NONE);
    mprotect(words + WORDS, page, PROT_NONE);
    for (int i = 0; i < WORDS; i++)
        words[i] = i % 7 == 0 ? (uintptr_t)random() << i % 40
                   : i % 2    ? in_libc()
                              : (uintptr_t)(words + random() % (WORDS + 200)) + (i % 50 == 0);
    for (int i = 0; i < 5000; i++)
        walk(in_libc(), words + random() % WORDS, words + random() % (WORDS + 200));
}

/* A chain of frame records, whose second page goes between two walks. */
static void vanished(void)
{
    uintptr_t *first = map(2 * page), *second = first + page / sizeof *first;
    uintptr_t generated = (uintptr_t)map(page) + 16;
    first[0] = (uintptr_t)second;
    first[1] = second[1] = generated;
    int before = walk(generated, first, first);
    munmap(second, page);
    if (before != 3 || walk(generated, first, first) != 2)
        exit(3);
}

static uintptr_t open_library(void **handle)
{
    *handle = dlopen(library, RTLD_NOW);
    return (uintptr_t)dlsym(*handle, "look");
}

static void damaged(void)
{
    enum { TABLE_BYTES = 160 };
    void *handle;
    uintptr_t code = open_library(&handle), stack[ROOM];
    struct dl_find_object found;
    _dl_find_object((void *)code, &found);
    unsigned char *table = found.dlfo_eh_frame, whole[TABLE_BYTES];
    uintptr_t start = (uintptr_t)table & -page;
    mprotect((void *)start, (uintptr_t)table + TABLE_BYTES - start,
             PROT_READ | PROT_WRITE | PROT_EXEC);
    memcpy(whole, table, sizeof whole);
    for (int i = 0; i < ROOM; i++)
        stack[i] = code + 4;
    for (int i = 0; i < 5000; i++) {
        for (int changes = 0; changes < 3; changes++)
            table[random() % TABLE_BYTES] = (unsigned char)random();
        check_forget();
        walk(code + 1 + (uintptr_t)i % 24, stack, stack + 2);
        memcpy(table, whole, sizeof whole);
    }
}

static uintptr_t unloadable;
static int finished;

static void *reload(void *unused)
{
    for (int i = 0; i < 1000; i++) {
        void *handle;
        __atomic_store_n(&unloadable, open_library(&handle), __ATOMIC_RELAXED);
        check_dlclose(handle);
    }
    __atomic_store_n(&finished, 1, __ATOMIC_RELAXED);
    return unused;
}

static void unloaded(void)
{
    pthread_t thread;
    uintptr_t stack[ROOM] = {0, (uintptr_t)reload + 4};
    pthread_create(&thread, NULL, reload, NULL);
    for (unsigned i = 0; i < 100 || !__atomic_load_n(&finished, __ATOMIC_RELAXED); i++)
        walk(__atomic_load_n(&unloadable, __ATOMIC_RELAXED) + 1 + i % 64, stack, stack);
    pthread_join(thread, NULL);
}

int main(int argc, char **argv)
{
    check_walk = dlsym(RTLD_DEFAULT, "check_walk");
    check_dlclose = dlsym(RTLD_DEFAULT, "check_dlclose");
    check_forget = dlsym(RTLD_DEFAULT, "check_forget");
    page = (size_t)getpagesize();
    library = argv[argc - 1];
    (!strcmp(argv[1], "garbage")    ? garbage
     : !strcmp(argv[1], "vanished") ? vanished
     : !strcmp(argv[1], "damaged")  ? damaged
                                    : unloaded)();
    printf("%ld\n", steps);
    return 0;
}
