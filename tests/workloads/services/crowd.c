/* crowd HOW COUNT [WORKERS]: each of WORKERS processes starts COUNT short children, one at a time.
 * Each child calls fdatasync 3 times, and then ends as HOW says. */
#include <fcntl.h>
#include <pthread.h>
#include <signal.h>
#include <spawn.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

extern char **environ;
static const char *how;

static int is(const char *word)
{
    return !strcmp(how, word);
}

static void *work(void *unused)
{
    for (int i = 0; i < 3; i++)
        fdatasync(-1);
    return unused;
}

static void use_files(void)
{
    char name[32];
    for (int i = 0; i < 16; i++) {
        snprintf(name, sizeof name, "missing-%d-%d", getpid(), i);
        access(name, F_OK);
    }
    access("/missing-for-all", F_OK);
}

static void live(void)
{
    pthread_t threads[2] = {0};
    for (int i = 0; is("threads") && i < 2; i++)
        pthread_create(&threads[i], NULL, work, NULL);
    for (int i = 0; is("threads") && i < 2; i++)
        pthread_join(threads[i], NULL);
    work(NULL);
    if (is("slow"))
        usleep(10000);
    if (is("files"))
        use_files();
    if (is("heap"))
        how = strdup(how);
    if (is("killed"))
        kill(getpid(), SIGKILL);
    _exit(0);
}

static void start_child(void)
{
    char *words[] = {getenv("CHILD") ?: "/proc/self/exe", "child", "0", NULL};
    pid_t child;
    if (is("spawn") || is("late"))
        posix_spawn(&child, words[0], NULL, NULL, words, environ);
    else if (is("vfork") || is("borrow") ? !vfork() : !fork())
        is("exec") || is("vfork") ? _exit(execv(words[0], words)) : live();
    wait(NULL);
}

/* A child that outlives the others, and prints its pid. */
static void start_heavy_child(void)
{
    if (fork())
        return;
    for (int i = 0; i < 25; i++)
        usleep(50000);
    for (int i = 0; i < 5; i++)
        fsync(-1);
    printf("%d\n", getpid());
    exit(0);
}

/* A name of read() that has no wrapper. */
ssize_t __read(int descriptor, void *bytes, size_t size); /* NOLINT(bugprone-reserved-identifier) */

/* A late child waits for the end of its input before any library's constructor has run. */
static void load_slowly(int argc, char **argv)
{
    char byte;
    if (argc > 3 && !strcmp(argv[3], "late"))
        __read(STDIN_FILENO, &byte, 1);
}
__attribute__((section(".preinit_array"), used)) static void (*first)(int, char **) = load_slowly;

/* Returns the descriptor that keeps it waiting. */
static int spawn_late_child(void)
{
    char *words[] = {"/proc/self/exe", "child", "0", "late", NULL};
    int ends[2];
    if (pipe2(ends, O_CLOEXEC) || dup2(ends[0], STDIN_FILENO) < 0 ||
        posix_spawn(&(pid_t){0}, words[0], NULL, NULL, words, environ))
        exit(1);
    return ends[1];
}

int main(int argc, char **argv)
{
    how = argv[1];
    if (is("child"))
        live();
    for (int i = 1; argc > 3 && i < atoi(argv[3]) && !fork(); i++) {
    }
    int hold = is("late") ? spawn_late_child() : -1;
    for (int i = atoi(argv[2]); i > 0; i--)
        start_child();
    if (hold >= 0)
        close(hold);
    if (is("heavy"))
        start_heavy_child();
    while (wait(NULL) > 0) {
    }
}
