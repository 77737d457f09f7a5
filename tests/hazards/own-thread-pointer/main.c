#include <pthread.h>
#include <sched.h>
#include <signal.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/syscall.h>

#include "tests/hazards/hazard.h"

static _Alignas(64) char stack[1 << 16], blank[1 << 16];
static pthread_spinlock_t lock;

static int call_without_errors(void *argument)
{
    (void)argument;
    int failed = chdir("/") || access(".", F_OK) || pthread_spin_lock(&lock) ||
                 pthread_spin_unlock(&lock) || syscall(SYS_chdir, ".") || kill(getpid(), 0);
    void *page = mmap(NULL, 1, PROT_READ, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (!failed && !munmap(page, 1) && !close(dup(0)) && !prctl(PR_SET_NAME, "bare"))
        execve("/bin/sh", (char *[]){"sh", "-c", "exit 7", NULL}, environ);
    _exit(1);
}

static int call_much(void *argument)
{
    pid_t child = vfork();
    if (!child)
        _exit(0);
    if (syscall(SYS_wait4, child, NULL, 0, NULL) != child)
        _exit(2);
    return call_without_errors(argument);
}

static void try(const char *how, int flags, void *thread_pointer)
{
    mark();
    print_end(how, clone(thread_pointer ? call_much : call_without_errors, stack + sizeof stack,
                         flags | CLONE_SETTLS | SIGCHLD, NULL, NULL, thread_pointer, NULL));
}

int main(void)
{
    pthread_spin_init(&lock, 0);
    /* So that these have their inline path by now. */
    if (chdir("/") || access(".", F_OK) || pthread_spin_lock(&lock) || pthread_spin_unlock(&lock))
        return 1;
    void *pointers[] = {blank + sizeof blank / 2, NULL};
    for (int i = 0; i < 2; i++) {
        try("a copy", 0, pointers[i]);
        try("like vfork", CLONE_VM | CLONE_VFORK, pointers[i]);
    }
    for (int i = 0; i < 2; i++) {
        try("side by side", CLONE_VM, pointers[i]);
        mark();
    }
    return 0;
}
