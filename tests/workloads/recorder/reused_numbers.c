/* Busy threads whose descriptors change, or seem to. Only the swaps go around the wrappers. */
#include <fcntl.h>
#include <pthread.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/un.h>
#include <sys/wait.h>
#include <unistd.h>

#include "cases.h"
#include "machine.h"

enum { LOGS = 50, FORKS = 40, HEAP_BYTES = 32 << 20, LONGEST_TICK_US = 10000 };

static int is_over;

static int create(const char *path)
{
    int descriptor = open(path, O_WRONLY | O_CREAT, 0600);
    MUST(descriptor >= 0);
    return descriptor;
}

/* After this, a new descriptor's file is not examined for a while. */
static void become_busy(void)
{
    for (int i = 0; i < 400; i++)
        close(create("/dev/null"));
}

/* Writes to each in turn, until all have been checked. */
static void use(const int *logs, int count)
{
    for (int i = 0; i < 3000; i++)
        MUST(write(logs[i % count], "x", 1) == 1);
}

static void change_beneath(const char *path, const char *command)
{
    int logs[LOGS];
    MUST(!system("mkdir one two && ln -s one current && : >one/log && : >two/log"));
    become_busy();
    for (int i = 0; i < LOGS; i++)
        logs[i] = create(path);
    usleep(5 * LONGEST_TICK_US); /* of the clock that dates files */
    MUST(!system(command));
    use(logs, LOGS);
}

static void rotated(void)
{
    change_beneath("one/log", "mv one/log one/old && : >one/log");
}

static void deleted(void)
{
    change_beneath("current/log", "rm one/log && : >one/log");
}

static void relinked(void)
{
    change_beneath("current/log", "ln -sfn two current");
}

static void swap_for_other(int log)
{
    int other = (int)arch_syscall(SYS_openat, AT_FDCWD, (long)getenv("OTHER"), O_WRONLY | O_CREAT,
                                  0600, 0, 0);
    MUST(arch_syscall(SYS_dup3, other, log, 0, 0, 0, 0) == log);
    use(&log, 1);
}

static void swap(void)
{
    become_busy();
    swap_for_other(create("first"));
}

static void swap_rotated(void)
{
    become_busy();
    int log = create("first");
    usleep(5 * LONGEST_TICK_US);
    MUST(!system("mv first older && : >first"));
    swap_for_other(log);
}

static void swap_in_proc(void)
{
    become_busy();
    swap_for_other(open("/proc/self/stat", O_RDONLY));
}

/* It gets a name, though no call was seen to make it. */
static void swap_bound(void)
{
    struct sockaddr_un address = {AF_UNIX, "first"};
    become_busy();
    int log = (int)arch_syscall(SYS_socket, AF_UNIX, SOCK_DGRAM, 0, 0, 0, 0);
    MUST(!bind(log, (struct sockaddr *)&address, sizeof address));
    swap_for_other(log);
}

/* Its number is the same file at each fstat or not, as the threads fall. */
static void *examine(void *log)
{
    struct stat status;
    while (!__atomic_load_n(&is_over, __ATOMIC_RELAXED))
        MUST(!fstat(*(int *)log, &status));
    return NULL;
}

static void *open_and_close(void *unused)
{
    while (!__atomic_load_n(&is_over, __ATOMIC_RELAXED)) {
        int logs[8];
        for (int i = 0; i < 8; i++)
            MUST(write(logs[i] = create("/dev/null"), "x", 1) == 1);
        for (int i = 0; i < 8; i++)
            close(logs[i]);
    }
    return unused;
}

static void end(pthread_t thread)
{
    __atomic_store_n(&is_over, 1, __ATOMIC_RELAXED);
    MUST(!pthread_join(thread, NULL));
}

static void reopened(void)
{
    pthread_t thread;
    int log = create("first");
    MUST(!pthread_create(&thread, NULL, examine, &log));
    for (int i = 0; i < 20000; i++) {
        int next = create(i % 2 ? "first" : "second");
        MUST(dup2(next, log) == log && !close(next));
    }
    end(thread);
}

static void *replace_often(void *stream)
{
    for (int i = 0; i < 1000; i++) {
        int next = create(i % 2 ? "first" : "second");
        MUST(dup2(next, STDIN_FILENO) == STDIN_FILENO && !close(next));
        MUST(write(STDIN_FILENO, "x", 1) == 1);
        MUST(freopen(i % 2 ? "first" : "second", "a", stream));
        MUST(fputc('x', stream) == 'x' && !fflush(stream));
    }
    return NULL;
}

static void contested(void)
{
    pthread_t threads[4];
    FILE *stream = fopen("first", "a");
    for (int i = 0; i < 4; i++)
        MUST(!pthread_create(&threads[i], NULL, replace_often, stream));
    for (int i = 0; i < 4; i++)
        MUST(!pthread_join(threads[i], NULL));
}

/* The kernel copies the descriptors first, and then the memory from the lowest address up. */
static void forked(void)
{
    pthread_t thread;
    memset(sbrk(HEAP_BYTES), 1, HEAP_BYTES);
    MUST(!pthread_create(&thread, NULL, open_and_close, NULL));
    for (int i = 0; i < FORKS; i++) {
        if (!fork()) {
            for (int j = 0; j < 8; j++)
                create("/dev/null");
            _exit(0);
        }
        wait(NULL);
    }
    end(thread);
}

int main(int argc, char **argv)
{
    static const struct named_case cases[] = {
        {"rotated", rotated},
        {"deleted", deleted},
        {"relinked", relinked},
        {"swap", swap},
        {"reopened", reopened},
        {"forked", forked},
        {"contested", contested},
        {"swap_rotated", swap_rotated},
        {"swap_in_proc", swap_in_proc},
        {"swap_bound", swap_bound},
        {0},
    };
    return run_case(cases, argc, argv);
}
