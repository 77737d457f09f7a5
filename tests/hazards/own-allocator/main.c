#include <malloc.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

int pool_owns(const void *p);

static void show(const char *how, void *p)
{
    printf("%s: ours=%d size=%zu\n", how, pool_owns(p), malloc_usable_size(p));
    free(p);
}

static void *in_thread(void *arg)
{
    return malloc((size_t)arg);
}

int main(void)
{
    pthread_t t;
    void *p;
    show("malloc", malloc(21));
    show("calloc", calloc(3, 11));
    show("realloc", realloc(malloc(5), 77));
    show("aligned_alloc", aligned_alloc(256, 512));
    show("strdup", strdup("pool"));
    pthread_create(&t, NULL, in_thread, (void *)99);
    pthread_join(t, &p);
    show("thread", p);
    return 0;
}
