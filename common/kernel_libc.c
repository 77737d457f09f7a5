/* kernel_call() outside the traced process: for the command and the tests. */
#include "common/kernel.h"

#include <errno.h>
#include <unistd.h>

long kernel_call(long number, long a, long b, long c, long d, long e, long f)
{
    int kept = errno;
    long result = syscall(number, a, b, c, d, e, f);
    if (result == -1)
        result = -errno;
    errno = kept;
    return result;
}
