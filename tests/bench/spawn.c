/* spawn COUNT [VARIABLE=VALUE...] COMMAND...
 * Runs a command with its output discarded, and prints its median time, its mean processor time
 * and page faults, and its peak memory. */
#include <fcntl.h>
#include <sys/resource.h>
#include <sys/time.h>
#include <sys/wait.h>
#include <unistd.h>

#include "tests/bench/loop.h"

enum { MAX_COUNT = 1000 };

static double run(char **command, int sink)
{
    int status = -1;
    double start = now_ns();
    pid_t child = fork();
    if (child == 0) {
        dup2(sink, STDOUT_FILENO);
        dup2(sink, STDERR_FILENO);
        execvp(command[0], command);
        _exit(127);
    }
    waitpid(child, &status, 0);
    if (status != 0) {
        fprintf(stderr, "%s ended with status %#x\n", command[0], status);
        exit(1);
    }
    return now_ns() - start;
}

int main(int argc, char **argv)
{
    static double times[MAX_COUNT];
    int count = argc > 2 ? atoi(argv[1]) : 0, sink = open("/dev/null", O_WRONLY | O_CLOEXEC);
    if (count < 1 || count > MAX_COUNT)
        return 2;
    char **command = argv + 2;
    while (command[1] && strchr(command[0], '='))
        putenv(*command++);
    for (int i = 0; i < count; i++)
        times[i] = run(command, sink);

    struct rusage usage;
    getrusage(RUSAGE_CHILDREN, &usage);
    struct timeval cpu;
    timeradd(&usage.ru_utime, &usage.ru_stime, &cpu);
    printf("ns=%.0f cpu_ns=%ld faults=%ld peak_kb=%ld\n", median(times, count),
           (cpu.tv_sec * 1000000 + cpu.tv_usec) * 1000 / count,
           (usage.ru_minflt + usage.ru_majflt) / count, usage.ru_maxrss);
    return 0;
}
