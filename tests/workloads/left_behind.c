/* "switch": calls that a switch of stacks leaves behind. "shared": waits until it is killed for a
 * lock that its parent holds. */
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <ucontext.h>
#include <unistd.h>

static ucontext_t outside, inside;

static int leave(const void *a, const void *b)
{
    (void)a;
    (void)b;
    return swapcontext(&inside, &outside);
}

static void sort(void)
{
    qsort((char[]){2, 1}, 2, 1, leave);
}

static int switch_stacks(void)
{
    static char stack[1 << 16];
    getcontext(&inside);
    inside.uc_stack = (stack_t){.ss_sp = stack, .ss_size = sizeof stack};
    makecontext(&inside, sort, 0);
    return swapcontext(&outside, &inside) || access("/", F_OK);
}

static int share_a_lock(void)
{
    pthread_mutex_t *lock =
        mmap(NULL, sizeof *lock, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    pthread_mutexattr_t shared;
    pthread_mutexattr_init(&shared);
    pthread_mutexattr_setpshared(&shared, PTHREAD_PROCESS_SHARED);
    pthread_mutex_init(lock, &shared);
    pthread_mutex_lock(lock);
    dprintf(STDOUT_FILENO, "locked\n");
    return fork() ? pause() : pthread_mutex_lock(lock);
}

int main(int argc, char **argv)
{
    return strcmp(argv[argc - 1], "switch") ? share_a_lock() : switch_stacks();
}
