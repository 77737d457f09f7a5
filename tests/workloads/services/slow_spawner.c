/* The run becomes crowded during a first posix_spawn. While that has not returned, any new program
 * may be its child, and so gets an entry of its own. A second spawn's child does, and prints its
 * pid. Many more follow before that spawn returns. Each program calls fdatasync once. */
#include <spawn.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>

enum { CROWD = 300, FOLLOWERS = 20 };

static char *words[] = {"/proc/self/exe", "child", NULL};

static void spawn(void)
{
    if (posix_spawn(&(pid_t){0}, words[0], NULL, NULL, words, environ))
        abort();
}

static void fork_many(int count, int executes)
{
    for (int i = 0; i < count; i++) {
        if (!fork())
            _exit(executes ? execv(words[0], words) : fsync(-1));
        wait(NULL);
    }
}

void before_spawn_returns(pid_t child)
{
    static int spawns;
    waitpid(child, NULL, 0);
    if (++spawns == 1) {
        fork_many(CROWD, 0);
        spawn();
    } else if (spawns == 2) {
        printf("%d\n", child);
        fork_many(FOLLOWERS, 1);
    }
}

int main(int argc, char **argv)
{
    (void)argv;
    if (argc > 1)
        return !fdatasync(-1);
    spawn();
    /* These reuse any launch that was left unsettled, which makes it a gap. */
    fork_many(FOLLOWERS, 1);
    return 0;
}
