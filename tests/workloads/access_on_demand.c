/* For each line of input, calls access() as often as the line says, and prints its pid. */
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

int main(void)
{
    for (char line[32]; fgets(line, sizeof line, stdin);) {
        for (long count = strtol(line, NULL, 10); count; count--)
            if (access("/", F_OK))
                return 1;
        dprintf(STDOUT_FILENO, "%d\n", getpid());
    }
    return 0;
}
