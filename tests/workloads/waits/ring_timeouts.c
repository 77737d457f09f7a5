/* Waits for nothing through liburing, in each way, and through syscall(). Prints how many waits
 * were cut short. Exits with 77 if the kernel has no io_uring. */
#include <errno.h>
#include <fcntl.h>
#include <liburing.h>
#include <stdbool.h>
#include <stdio.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

enum { REQUESTS = 64 };

static __attribute__((noinline)) void compute(void)
{
    for (volatile int i = 0; i < 20000; i++)
        continue;
}

/* The same system call first reads for longer than a tick, so a timer is surely due as it waits. */
static bool is_cut_after_work(struct io_uring *ring, int zeros)
{
    static char block[4 << 20];
    struct __kernel_timespec limit = {.tv_nsec = 5000000};
    struct io_uring_sq *queue = &ring->sq;
    for (int i = 1; i <= REQUESTS; i++) {
        struct io_uring_sqe *request = io_uring_get_sqe(ring);
        if (i < REQUESTS)
            io_uring_prep_read(request, zeros, block, sizeof block, 0);
        else
            io_uring_prep_timeout(request, &limit, 0, 0);
        request->user_data = i == REQUESTS;
        if (queue->array) /* newer versions of liburing do without */
            queue->array[request - queue->sqes] = (unsigned)(request - queue->sqes);
    }
    queue->sqe_head = *queue->ktail = queue->sqe_tail;
    syscall(SYS_io_uring_enter, ring->ring_fd, REQUESTS, REQUESTS, IORING_ENTER_GETEVENTS, NULL, 0);
    bool is_cut = true;
    unsigned ready = io_uring_cq_ready(ring);
    for (unsigned i = 0; i < REQUESTS; i++) {
        struct io_uring_cqe *completion;
        io_uring_wait_cqe(ring, &completion);
        is_cut &= !(completion->user_data && i < ready);
        io_uring_cqe_seen(ring, completion);
    }
    return is_cut;
}

int main(void)
{
    struct io_uring ring;
    struct io_uring_cqe *completion;
    struct __kernel_timespec brief = {.tv_nsec = 1000};
    struct io_uring_getevents_arg argument = {.ts = (uintptr_t)&brief};
    if (io_uring_queue_init(REQUESTS, &ring, 0))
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
    for (int zeros = open("/dev/zero", O_RDONLY), i = 0; i < 10; i++)
        cut += is_cut_after_work(&ring, zeros);
    printf("%d cut short\n", cut);
    return 0;
}
