/* launcher [STEP...] WAY PROGRAM: takes the steps, starts the program in that way, and ends as it
 * does. A step is chdir=FOLDER, chroot=FOLDER, user=ID, unset=NAME, keep=NAME (the only variable
 * that is passed on), spawn-in=FOLDER, pad=COUNT (more variables) or forbid=SYSTEM-CALL-NUMBER. */
#include <fcntl.h>
#include <grp.h>
#include <signal.h>
#include <spawn.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#include "tests/workloads/forbid.h"

static char *words[2], **environment;
static posix_spawn_file_actions_t actions;

/* The copy is made before the filter, and shares no string with `environ`. */
static int copy_and_forbid(unsigned number)
{
    size_t count = 0;
    while (environ[count])
        count++;
    environment = calloc(count + 1, sizeof *environment);
    while (count--)
        environment[count] = strdup(environ[count]);
    forbid(number, false);
    return 0;
}

static int keep(const char *name)
{
    char *value = strdup(getenv(name));
    int failed = clearenv() || setenv(name, value, 1);
    free(value);
    return failed;
}

static int pad(int count)
{
    char name[32];
    while (count-- && snprintf(name, sizeof name, "PAD%d", count))
        setenv(name, "", 1);
    return 0;
}

static int take_step(const char *step, const char *value)
{
    int number = (int)strtol(value, NULL, 10);
    if (!strcmp(step, "chdir"))
        return chdir(value);
    if (!strcmp(step, "chroot"))
        return chroot(value) || chdir("/");
    if (!strcmp(step, "user"))
        return setgroups(0, NULL) || setgid(number) || setuid(number);
    if (!strcmp(step, "unset"))
        return unsetenv(value);
    if (!strcmp(step, "keep"))
        return keep(value);
    if (!strcmp(step, "pad"))
        return pad(number);
    if (!strcmp(step, "spawn-in"))
        return posix_spawn_file_actions_addclose(&actions, 0) ||
               posix_spawn_file_actions_addchdir_np(&actions, value);
    return copy_and_forbid(number);
}

static void on_signal(int number)
{
    (void)number;
    execve(words[0], words, environment);
}

/* The signal stack has 1.5 KB beside the kernel's frame, and a guard page beneath. */
static void exec_in_handler(void)
{
    size_t page = getpagesize();
    char *area = mmap(NULL, 1 << 20, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    mprotect(area, page, PROT_NONE);
    stack_t stack = {.ss_sp = area + page, .ss_size = sysconf(_SC_MINSIGSTKSZ) + 1536};
    sigaltstack(&stack, NULL);
    sigaction(SIGUSR1, &(struct sigaction){.sa_handler = on_signal, .sa_flags = SA_ONSTACK}, NULL);
    raise(SIGUSR1);
}

static void replace(const char *way, char *path)
{
    char *name = basename(path);
    if (!strcmp(way, "execve"))
        execve(path, words, environment);
    else if (!strcmp(way, "execv"))
        execv(path, words);
    else if (!strcmp(way, "execl"))
        execl(path, path, NULL);
    else if (!strcmp(way, "execle"))
        execle(path, path, NULL, environment);
    else if (!strcmp(way, "execvp"))
        execvp(name, words);
    else if (!strcmp(way, "execlp"))
        execlp(name, name, NULL);
    else if (!strcmp(way, "execvpe"))
        execvpe(name, words, environment);
    else if (!strcmp(way, "fexecve"))
        fexecve(open(path, O_RDONLY), words, environment);
    else if (!strcmp(way, "fexecve-path"))
        fexecve(open(path, O_PATH), words, environment);
    else if (!strcmp(way, "execveat"))
        execveat(open("/", O_PATH), path + 1, words, environment, 0);
    else if (!strcmp(way, "syscall"))
        syscall(SYS_execve, path, words, environment);
    else if (!strcmp(way, "handler"))
        exec_in_handler();
}

static int start(const char *way, char *path)
{
    int status = -1;
    if (!strcmp(way, "system"))
        return system(path); /* NOLINT(cert-env33-c) */
    if (!strcmp(way, "popen"))
        return pclose(popen(path, "w")); /* NOLINT(cert-env33-c) */
    if (!strcmp(way, "posix_spawn")) {
        posix_spawn(NULL, path, &actions, NULL, words, environment);
    } else if (!strcmp(way, "posix_spawnp")) {
        posix_spawnp(NULL, basename(path), &actions, NULL, words, environment);
    } else if (strcmp(way, "vfork") != 0) {
        replace(way, path);
    } else if (!vfork()) { /* NOLINT(clang-analyzer-security.insecureAPI.vfork) */
        execv(path, words);
        _exit(1);
    }
    wait(&status);
    return status;
}

int main(int argc, char **argv)
{
    posix_spawn_file_actions_init(&actions);
    for (int i = 1; i < argc - 2; i++) {
        char *value = argv[i], *step = strsep(&value, "=");
        if (take_step(step, value)) {
            perror(step);
            return 1;
        }
    }
    environment = environment ?: environ;
    words[0] = argv[argc - 1];
    return start(argv[argc - 2], words[0]) != 0;
}
