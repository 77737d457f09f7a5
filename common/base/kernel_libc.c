/* kernel_call() outside the traced process: for the command and the tests. */
#include "common/base/kernel.h"

#include <dlfcn.h>
#include <errno.h>
#include <gnu/lib-names.h>

typedef long syscall_function(long number, ...);

/* By name it might be a preloaded library's: libfaketime answers clock_gettime there too. */
static syscall_function *libc_syscall(void)
{
    static syscall_function *known;
    syscall_function *found = __atomic_load_n(&known, __ATOMIC_RELAXED);
    if (!found) {
        found = dlsym(dlopen(LIBC_SO, RTLD_LAZY | RTLD_NOLOAD), "syscall");
        __atomic_store_n(&known, found, __ATOMIC_RELAXED);
    }
    return found;
}

long kernel_call(long number, long a, long b, long c, long d, long e, long f)
{
    int kept = errno;
    long result = libc_syscall()(number, a, b, c, d, e, f);
    if (result == -1)
        result = -errno;
    errno = kept;
    return result;
}
