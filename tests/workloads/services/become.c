/* become exec|system PROGRAM: changes to the user nobody, and starts the program. */
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

int main(int argc, char **argv)
{
    if (argc != 3 || setuid(65534))
        return 2;
    return strcmp(argv[1], "system") ? execv(argv[2], argv + 2) : system(argv[2]);
}
