/* A module that makes no traced call until it is asked to. */
#include <unistd.h>

int look(const char *path)
{
    return access(path, F_OK) + 1;
}
