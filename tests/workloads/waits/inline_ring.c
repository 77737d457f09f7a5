/* Waits for nothing through liburing, for a tenth of a second of CPU time. Prints how many waits
 * were cut short. Exits with 77 if the kernel has no io_uring. */
#include <errno.h>
#include <liburing.h>
#include <stdio.h>
#include <time.h>

int main(void)
{
    struct io_uring ring;
    struct io_uring_cqe *completion;
    struct __kernel_timespec brief = {.tv_nsec = 1};
    int cut = 0;
    if (io_uring_queue_init(4, &ring, 0))
        return 77;
    while (clock() < CLOCKS_PER_SEC / 10)
        for (int i = 0; i < 100; i++)
            cut += io_uring_wait_cqe_timeout(&ring, &completion, &brief) == -EINTR;
    printf("%d\n", cut);
    return 0;
}
