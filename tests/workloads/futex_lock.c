/* Waits on a futex through syscall(), as Rust's locks do. */
#include <linux/futex.h>
#include <stdint.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

uint32_t turnstile;

int main(void)
{
    struct timespec limit = {.tv_nsec = 20000000};
    long waited = syscall(SYS_futex, &turnstile, FUTEX_WAIT_PRIVATE, 0, &limit);
    long refused = syscall(SYS_futex, &turnstile, FUTEX_WAIT_BITSET, 1, NULL, NULL, ~0);
    long woken = syscall(SYS_futex, &turnstile, FUTEX_WAKE_PRIVATE, 1);
    return waited != -1 || refused != -1 || woken != 0;
}
