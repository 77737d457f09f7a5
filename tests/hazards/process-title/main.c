#include <string.h>

#include "tests/hazards/hazard.h"

static void take_over_arguments_and_environment(char **argv)
{
    size_t count = 0;
    while (environ[count])
        count++;
    char **moved = calloc(count + 1, sizeof *moved);
    for (size_t i = 0; i < count; i++)
        moved[i] = strdup(environ[i]);

    /* The last variables may lie elsewhere: use only what follows argv without a hole. */
    char *end = strchr(argv[0], '\0');
    for (size_t i = 0; i < count && environ[i] == end + 1; i++)
        end = strchr(environ[i], '\0');
    memset(environ, 0, count * sizeof *environ);
    environ = moved;
    memset(argv[0], 'x', end - argv[0]);
}

static void run_again(void)
{
    mark();
    execl("/proc/self/exe", "app", "again", NULL);
    abort();
}

int main(int argc, char **argv)
{
    if (argc == 1) {
        take_over_arguments_and_environment(argv);
        in_thread(mark_routine);
        in_child("child", run_again);
    }
    mark();
    return 0;
}
