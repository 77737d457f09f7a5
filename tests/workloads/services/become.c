/* become exec|system|twice PROGRAM: changes to the user nobody, and starts the program. With
 * `twice`, another user has run it over a second before. */
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

int main(int argc, char **argv)
{
    if (argc == 3 && !strcmp(argv[1], "twice")) {
        if (!fork())
            return setuid(65533) ?: execv(argv[2], argv + 2);
        wait(NULL);
        usleep(1100000);
    }
    if (argc != 3 || setuid(65534))
        return 2;
    return strcmp(argv[1], "system") ? execv(argv[2], argv + 2) : system(argv[2]);
}
