/* Takes five requests through liburing. Exits with 77 if the kernel has no io_uring. */
#include <liburing.h>

int main(void)
{
    struct io_uring ring;
    struct io_uring_cqe *completion;
    if (io_uring_queue_init(4, &ring, 0))
        return 77;
    for (int i = 0; i < 5; i++) {
        io_uring_prep_nop(io_uring_get_sqe(&ring));
        if (io_uring_submit_and_wait(&ring, 1) != 1 || io_uring_wait_cqe(&ring, &completion))
            return 1;
        io_uring_cqe_seen(&ring, completion);
    }
    return 0;
}
