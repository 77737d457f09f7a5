#include <errno.h>

int err_peek(void)
{
    return errno;
}
void err_set(int value)
{
    errno = value;
}
