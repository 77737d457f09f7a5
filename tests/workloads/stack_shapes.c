/* Reaches access() through a known chain of functions; the argument chooses what lies between. */
#include <alloca.h>
#include <dirent.h>
#include <dlfcn.h>
#include <limits.h>
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/time.h>
#include <sys/wait.h>
#include <ucontext.h>
#include <unistd.h>

/* A frame that stays: no inlining, and no tail call. */
#define FRAME __attribute__((noinline)) void
#define KEEP(value) __asm__ volatile("" : : "r"(value) : "memory")

static volatile sig_atomic_t leaves;

FRAME leaf(void)
{
    KEEP(access("/", F_OK));
}

FRAME variable(size_t size)
{
    KEEP(alloca(size));
    leaf();
    KEEP(0);
}

FRAME realigned(size_t size)
{
    _Alignas(64) char block[64];
    KEEP(block);
    KEEP(alloca(size));
    variable(size);
    KEEP(0);
}

FRAME large(void)
{
    char block[100000];
    KEEP(block);
    realigned((size_t)getpid() % 100 + 1);
    KEEP(0);
}

FRAME recurse(int depth)
{
    if (depth)
        recurse(depth - 1);
    else
        leaf();
    KEEP(0);
}

FRAME castor(void)
{
    leaf();
    KEEP(1);
}

FRAME pollux(void)
{
    leaf();
    KEEP(2);
}

FRAME handler(int number)
{
    leaf();
    leaves++;
    KEEP(number);
}

FRAME interrupted(void)
{
    static char stack[1 << 16];
    sigaltstack(&(stack_t){.ss_sp = stack, .ss_size = sizeof stack}, NULL);
    sigaction(SIGUSR1, &(struct sigaction){.sa_handler = handler, .sa_flags = SA_ONSTACK}, NULL);
    KEEP(raise(SIGUSR1));
}

/* Its first instruction may be the one that faults, and it saves no return address. */
FRAME trap(volatile char *page)
{
    *page = 1;
}

static char *forbidden;

static void on_fault(int number)
{
    handler(number);
    mprotect(forbidden, 1, PROT_WRITE);
}

__attribute__((noinline)) int compare(const void *a, const void *b)
{
    leaf();
    return *(const int *)a - *(const int *)b;
}

FRAME sort(void)
{
    qsort((int[]){2, 1}, 2, sizeof(int), compare);
    KEEP(0);
}

void *worker(void *unused)
{
    leaf();
    return unused;
}

static void on_small_stack(void)
{
    pthread_t thread;
    pthread_attr_t attributes;
    pthread_attr_init(&attributes);
    pthread_attr_setstacksize(&attributes, PTHREAD_STACK_MIN);
    if (pthread_create(&thread, &attributes, worker, NULL) || pthread_join(thread, NULL))
        exit(1);
}

FRAME coroutine(void)
{
    leaf();
    KEEP(0);
}

static void on_own_stack(void)
{
    static ucontext_t outer, inner;
    getcontext(&inner);
    inner.uc_stack = (stack_t){.ss_sp = malloc(1 << 18), .ss_size = 1 << 18};
    inner.uc_link = &outer;
    makecontext(&inner, coroutine, 0);
    swapcontext(&outer, &inner);
    free(inner.uc_stack.ss_sp);
}

static void *churn(void *unused)
{
    for (;;)
        free(realpath(".", unused));
}

/* Forks and takes signals while another thread meets new addresses. Prints the calls it made. */
static void storm(void)
{
    enum { FORKS = 40 };
    pthread_t thread;
    pthread_create(&thread, NULL, churn, NULL);
    signal(SIGALRM, handler);
    setitimer(ITIMER_REAL, &(struct itimerval){{0, 500}, {0, 500}}, NULL);
    pthread_sigmask(SIG_BLOCK, &(sigset_t){{1 << (SIGALRM - 1)}}, NULL);
    for (int i = 0, status; i < FORKS || !leaves; i++) {
        if (i < FORKS && !fork()) {
            large();
            _exit(0);
        }
        if (wait(&status) > 0 && status)
            exit(1);
    }
    setitimer(ITIMER_REAL, &(struct itimerval){0}, NULL);
    usleep(50000);
    printf("%d\n", leaves + FORKS);
}

static void list_descriptors(void)
{
    leaf();
    DIR *folder = opendir("/proc/self/fd");
    for (struct dirent *entry; (entry = readdir(folder));)
        puts(entry->d_name);
    closedir(folder);
}

int main(int argc, char **argv)
{
    const char *shape = argv[argc - 1];
    for (int round = 0; round < 3; round++)
        if (!strcmp(shape, "frames"))
            large();
    for (int round = 0; round < 3000 && !strcmp(shape, "twins"); round++)
        (round % 3 ? pollux : castor)();
    for (int i = 1; i < argc - 1 && !strcmp(shape, "reload"); i++) {
        void *library = dlopen(argv[i], RTLD_NOW);
        ((void (*)(void (*)(void)))dlsym(library, "relay"))(leaf);
        dlclose(library);
    }
    if (!strcmp(shape, "deep"))
        recurse(1000);
    if (!strcmp(shape, "signal"))
        interrupted();
    if (!strcmp(shape, "fault") && signal(SIGSEGV, on_fault) != SIG_ERR)
        trap(forbidden = mmap(NULL, 1, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0));
    if (!strcmp(shape, "callback"))
        sort();
    if (!strcmp(shape, "small"))
        on_small_stack();
    if (!strcmp(shape, "coroutine"))
        on_own_stack();
    if (!strcmp(shape, "storm"))
        storm();
    if (!strcmp(shape, "descriptors"))
        list_descriptors();
    return 0;
}
