/* Makes one kind of call for the first time, in a new thread, on a painted stack, and prints how
 * many bytes of that were used. Usage: stack_depth KIND LIBRARY */
#include <cprof.h>
#include <dlfcn.h>
#include <fcntl.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <ucontext.h>
#include <unistd.h>

enum { STACK_BYTES = 64 << 10, PAINT = 0xa5, MANY = 3000 };

static unsigned char stack[STACK_BYTES] __attribute__((aligned(16)));
static char long_path[4000], names[MANY][24];
static int (*look)(const char *);
static int unseen_file, unseen_socket;
static pid_t child = -1;

static void first(void)
{
    close(-1);
}

static void module(void)
{
    look("/");
}

static void path(void)
{
    close(open(long_path, O_RDONLY));
}

static void files(void)
{
    for (int i = 0; i < MANY; i++)
        close(open(names[i], O_RDONLY));
}

static void descriptors(void)
{
    char byte;
    if (read(unseen_file, &byte, 1) < 0 || recv(unseen_socket, &byte, 1, MSG_DONTWAIT) > 0)
        abort();
}

static void locks(void)
{
    static pthread_mutex_t mutexes[MANY];
    for (int i = 0; i < MANY; i++) {
        pthread_mutex_lock(&mutexes[i]);
        pthread_mutex_unlock(&mutexes[i]);
    }
}

static void symbol(void)
{
    for (int i = 0; i < MANY; i++)
        getppid();
}

static void annotation(void)
{
    CPROF_SCOPE("outer");
    for (int i = 0; i < MANY; i++) {
        CPROF_SCOPE(names[i]);
    }
}

#define TIMES_8(work) work, work, work, work, work, work, work, work

/* Only the first few need the side stack. Each copy is made beneath a frame of libc's. */
static void sites(void)
{
    char *(*volatile copy)(const char *) = strdup;
    TIMES_8(TIMES_8(TIMES_8(free(copy("")))));
}

static void process(void)
{
    if (child == 0)
        close(-1);
}

static const struct {
    const char *name;
    void (*run)(void);
} kinds[] = {
    {"first", first},   {"module", module},           {"path", path},
    {"files", files},   {"descriptors", descriptors}, {"locks", locks},
    {"symbol", symbol}, {"annotation", annotation},   {"process", process},
    {"sites", sites},
};

static void *measure(void *run)
{
    static ucontext_t outer, inner;
    getcontext(&inner);
    inner.uc_stack = (stack_t){.ss_sp = stack, .ss_size = sizeof stack};
    inner.uc_link = &outer;
    makecontext(&inner, (void (*)(void))run, 0);
    if (run == (void *)process && (child = _Fork()) > 0) {
        waitpid(child, NULL, 0);
        return NULL;
    }
    swapcontext(&outer, &inner);
    size_t untouched = 0;
    while (stack[untouched] == PAINT)
        untouched++;
    dprintf(STDOUT_FILENO, "%zu\n", sizeof stack - untouched);
    if (child == 0)
        _exit(0);
    return NULL;
}

int main(int argc, char **argv)
{
    if (argc != 3 || !(look = dlsym(dlopen(argv[2], RTLD_NOW), "look")))
        return 2;
    memset(stack, PAINT, sizeof stack);
    for (size_t i = 0; i < sizeof long_path - 1; i++)
        long_path[i] = i % 100 == 99 ? '/' : 'x';
    for (int i = 0; i < MANY; i++)
        snprintf(names[i], sizeof *names, "name-%d", i);
    /* The test passes these in, so no traced call has named them. */
    unseen_file = atoi(getenv("FILE_DESCRIPTOR"));
    unseen_socket = atoi(getenv("SOCKET_DESCRIPTOR"));
    for (size_t i = 0; i < sizeof kinds / sizeof *kinds; i++) {
        pthread_t thread;
        if (!strcmp(kinds[i].name, argv[1]))
            return pthread_create(&thread, NULL, measure, kinds[i].run) ||
                   pthread_join(thread, NULL);
    }
    return 2;
}
