/* Makes as many access() calls as each line of its input says, and answers with its pid. With the
 * argument "daemon" it first leaves its parent behind. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

int main(int argc, char **argv)
{
    if (argc > 1 && !strcmp(argv[1], "daemon") && daemon(1, 1))
        return 1;
    for (char line[32]; fgets(line, sizeof line, stdin);) {
        for (long i = atol(line); i > 0; i--) {
            char path[64];
            snprintf(path, sizeof path, "/nonexistent/%ld", i);
            if (!access(path, F_OK))
                return 1;
        }
        printf("%d\n", getpid());
        fflush(stdout);
    }
    return 0;
}
