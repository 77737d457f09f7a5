#include <dirent.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#include "tests/hazards/hazard.h"

static int entries(const char *path)
{
    int n = 0;
    DIR *d = opendir(path);
    if (!d)
        return -1;
    for (struct dirent *e; (e = readdir(d));)
        n += strcmp(e->d_name, ".") != 0 && strcmp(e->d_name, "..") != 0;
    closedir(d);
    return n;
}

int main(int argc, char **argv)
{
    if (argc > 1)
        return hazard_step(20);
    for (int how = 0; how < 3; how++) {
        char dir[] = "room-XXXXXX", up[32];
        int status = -1;
        if (!mkdtemp(dir))
            return 1;
        snprintf(up, sizeof up, "../%s", dir);
        fflush(stdout);
        pid_t pid = fork();
        if (pid == 0) {
            if (chdir(dir))
                _exit(99);
            umask(0777);
            hazard_step(0);
            if (how == 1)
                execl("/proc/self/exe", argv[0], "moved", NULL);
            exit(how == 2 ? rmdir(up) + 22 : 20);
        }
        waitpid(pid, &status, 0);
        printf("child %d: status=%#x entries=%d\n", how, status, entries(dir));
        rmdir(dir);
    }
    return 0;
}
