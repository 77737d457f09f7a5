/* Children of clone() that have no thread-local storage, or hardly any stack, wait on a futex. */
#include <linux/futex.h>
#include <sched.h>
#include <stdio.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

enum { PAGES = 1 << 16 };

static int word;

/* It waits to be woken: a failure would set errno, which needs thread-local storage. */
static int sleep_on_word(void *unused)
{
    (void)unused;
    return syscall(SYS_futex, &word, FUTEX_WAIT, 0, NULL) ? 1 : 7;
}

static char *guarded_pages(void)
{
    char *pages = mmap(NULL, 3UL * PAGES, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    mprotect(pages + PAGES, PAGES, PROT_READ | PROT_WRITE);
    return pages + PAGES;
}

static void run(int flags, size_t stack_bytes)
{
    void **storage = (void **)guarded_pages();
    storage[0] = storage;
    int status = 0, child = clone(sleep_on_word, guarded_pages() + stack_bytes,
                                  CLONE_VM | SIGCHLD | flags, NULL, NULL, storage, NULL);
    siginfo_t ended = {0};
    while (child > 0 && syscall(SYS_futex, &word, FUTEX_WAKE, 1) != 1 && !ended.si_pid)
        waitid(P_PID, child, &ended, WEXITED | WNOHANG | WNOWAIT);
    waitpid(child, &status, 0);
    printf("%#x\n", status);
}

int main(void)
{
    /* Binds the symbol while there is stack for that. */
    syscall(SYS_futex, &word, FUTEX_WAKE, 1);
    run(CLONE_SETTLS, PAGES);
    run(0, 1024);
    return 0;
}
