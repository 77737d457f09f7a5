/* As many threads as its argument says, all busy until the input ends. They allocate, start
 * threads, fork and load libraries, and compute sums that any changed register or errno would
 * spoil. With 0 threads, the first does all of that, and none is ever blocked. Each
 * byte of input is answered by one call of access(), and a line. */
#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

enum { BLOCKS = 64, TERMS = 3000, MOST_THREADS = 256 };

typedef double doubles __attribute__((vector_size(32)));

static volatile long one = 1;
static long thread_count;

static void require(int holds, const char *what)
{
    if (!holds) {
        fprintf(stderr, "%s\n", what);
        abort();
    }
}

static void compute(void)
{
    *(volatile int *)&errno = EDOM;
    doubles sums = {0}, step = {1, 2, 3, 4};
    long double wide = 0;
    long a = 0, b = 0, c = 0, d = 0;
    for (int i = 0; i < TERMS; i++) {
        sums += step * (double)one;
        wide += one;
        a += one, b += 2 * one, c += 3 * one, d += 4 * one;
    }
    require(sums[0] + sums[1] + sums[2] + sums[3] == 10 * TERMS && wide == TERMS, "vectors");
    require(a + b + c + d == 10 * TERMS, "registers");
    require(*(volatile int *)&errno == EDOM, "errno");
}

static void *allocate(void *seed)
{
    unsigned state = (unsigned)(long)seed;
    unsigned char *blocks[BLOCKS];
    for (int i = 0; i < BLOCKS; i++) {
        size_t size = 16 + (size_t)rand_r(&state) % (i ? 3000 : 200000);
        blocks[i] = memset(malloc(size), i, 16);
    }
    for (int i = 0; i < BLOCKS; i++) {
        require(blocks[i][15] == i, "heap");
        free(realloc(blocks[i], 40));
    }
    return NULL;
}

static void do_something_rare(long round)
{
    pthread_t thread;
    int status;
    if (round % 3 == 0 && thread_count) {
        require(!pthread_create(&thread, NULL, allocate, (void *)round), "pthread_create");
        pthread_join(thread, NULL);
    } else if (round % 3 == 1) {
        require(!dlclose(dlopen("libz.so.1", RTLD_LAZY)), "dlclose");
    } else {
        pid_t child = fork();
        if (!child)
            _exit(allocate(NULL) != NULL);
        require(waitpid(child, &status, 0) == child && !status, "child");
    }
}

static void *work(void *index)
{
    for (long round = 0, size; (size = read(STDIN_FILENO, &(char){0}, 1)); round++) {
        require(size > 0 || errno == EAGAIN, "read");
        if (size > 0)
            require(access("/mark", F_OK) && write(STDOUT_FILENO, "marked\n", 7) == 7, "mark");
        allocate((void *)round);
        compute();
        if (round % 100 == 0 && (long)index < 2)
            do_something_rare(round / 100);
        if (thread_count)
            usleep(1000 + 200 * (unsigned)thread_count);
    }
    return NULL;
}

int main(int argc, char **argv)
{
    prctl(PR_SET_PTRACER, PR_SET_PTRACER_ANY);
    fcntl(STDIN_FILENO, F_SETFL, O_NONBLOCK);
    thread_count = strtol(argv[argc - 1], NULL, 10);
    pthread_t threads[MOST_THREADS] = {0};
    for (long i = 1; i < thread_count; i++)
        pthread_create(&threads[i], NULL, work, (void *)i);
    puts("ready");
    fflush(stdout);
    work(NULL);
    for (long i = 1; i < thread_count; i++)
        pthread_join(threads[i], NULL);
    puts("sound");
}
