/* Waits through liburing for nothing, in each way, and prints how many waits were cut short. Exits
 * with 77 if the kernel has no io_uring. */
#include <errno.h>
#include <liburing.h>
#include <stdio.h>
#include <time.h>

static __attribute__((noinline)) void compute(void)
{
    for (volatile int i = 0; i < 20000; i++)
        continue;
}

int main(void)
{
    struct io_uring ring;
    struct io_uring_cqe *completion;
    struct __kernel_timespec brief = {.tv_nsec = 1000};
    struct io_uring_getevents_arg argument = {.ts = (uintptr_t)&brief};
    if (io_uring_queue_init(4, &ring, 0))
        return 77;
    int cut = 0;
    while (clock() < CLOCKS_PER_SEC * 7 / 10) {
        cut += io_uring_wait_cqe_timeout(&ring, &completion, &brief) == -EINTR;
        cut += io_uring_wait_cqes(&ring, &completion, 1, &brief, NULL) == -EINTR;
        cut += io_uring_submit_and_wait_timeout(&ring, &completion, 1, &brief, NULL) == -EINTR;
        cut += io_uring_enter2(ring.ring_fd, 0, 1, IORING_ENTER_GETEVENTS | IORING_ENTER_EXT_ARG,
                               (void *)&argument, sizeof argument) == -EINTR;
        compute();
    }
    printf("%d cut short\n", cut);
    return 0;
}
