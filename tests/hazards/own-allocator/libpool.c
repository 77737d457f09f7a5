/* A bump allocator that is not re-entrant and accepts only its own blocks. */
#include <errno.h>
#include <fcntl.h>
#include <pthread.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

enum { SIZE = 256 << 20 };
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static __thread int busy __attribute__((tls_model("initial-exec")));
static char *base;
static size_t used;

static void die(const char *why)
{
    syscall(SYS_write, 1, why, strlen(why));
    syscall(SYS_exit_group, 70);
}

static int inside(const void *p)
{
    return base && (uintptr_t)p - (uintptr_t)base < SIZE;
}
int pool_owns(const void *p)
{
    return inside(p);
}

static void *take(size_t align, size_t n)
{
    char *p = NULL;
    if (busy++)
        die("allocator re-entered\n");
    pthread_mutex_lock(&lock);
    if (!base) {
        char seed[8];
        int fd = open("/dev/zero", O_RDONLY);
        if (read(fd, seed, sizeof seed) != sizeof seed)
            die("no seed\n");
        close(fd);
        base = mmap(NULL, SIZE, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE,
                    -1, 0);
    }
    uintptr_t mask = (align < 16 ? 16 : align) - 1;
    size_t at = (((uintptr_t)base + used + 16 + mask) & ~mask) - (uintptr_t)base;
    if (at < SIZE && n < SIZE - at) {
        p = base + at;
        ((size_t *)p)[-2] = n;
        used = at + n;
    }
    pthread_mutex_unlock(&lock);
    busy--;
    return p;
}

static size_t size_of(void *p)
{
    if (p && !inside(p))
        die("foreign block\n");
    return p ? ((size_t *)p)[-2] : 0;
}

void *malloc(size_t n)
{
    return take(16, n);
}
void *calloc(size_t a, size_t b)
{
    return __builtin_mul_overflow(a, b, &a) ? NULL : take(16, a);
}
void *memalign(size_t a, size_t n)
{
    return take(a, n);
}
void *aligned_alloc(size_t a, size_t n)
{
    return take(a, n);
}
int posix_memalign(void **p, size_t a, size_t n)
{
    return (*p = take(a, n)) ? 0 : ENOMEM;
}
size_t malloc_usable_size(void *p)
{
    return size_of(p);
}
void free(void *p)
{
    size_of(p);
}

void *realloc(void *p, size_t n)
{
    size_t old = size_of(p);
    void *q = take(16, n);
    if (q && p)
        memcpy(q, p, old < n ? old : n);
    return q;
}

/* Starts through the private entry, so the first outside calls happen inside the allocator. */
__attribute__((constructor)) static void start(void)
{
    take(16, 1);
}
