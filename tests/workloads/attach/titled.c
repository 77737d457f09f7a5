/* Writes each line of its input over its arguments, calls fdatasync, and answers with a line. */
#include <stdio.h>
#include <string.h>
#include <sys/prctl.h>
#include <unistd.h>

int main(int argc, char **argv)
{
    prctl(PR_SET_PTRACER, PR_SET_PTRACER_ANY);
    size_t room = (size_t)(strchr(argv[argc - 1], '\0') - argv[0]);
    for (char line[256]; fgets(line, sizeof line, stdin); fflush(stdout)) {
        line[strcspn(line, "\n")] = '\0';
        strncpy(argv[0], line, room);
        fdatasync(-1);
        puts("");
    }
}
