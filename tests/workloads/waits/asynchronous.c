/* Reads 4,096 bytes of "data" in the way that its argument names. Exits with 77 if the kernel
 * does not offer that. */
#include <aio.h>
#include <fcntl.h>
#include <linux/aio_abi.h>
#include <linux/io_uring.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <unistd.h>

enum { MISSING = 77, MAPPED_BYTES = 2 << 20 };
static char buffer[4096];

static int posix(int file)
{
    struct aiocb request = {.aio_fildes = file, .aio_buf = buffer, .aio_nbytes = sizeof buffer};
    return aio_read(&request) || aio_suspend((const struct aiocb *[]){&request}, 1, NULL) ||
           aio_return(&request) != sizeof buffer;
}

static int native(int file)
{
    aio_context_t context = 0;
    struct iocb request = {.aio_fildes = (unsigned)file,
                           .aio_buf = (unsigned long)buffer,
                           .aio_nbytes = sizeof buffer};
    struct io_event event;
    if (syscall(SYS_io_setup, 1, &context))
        return MISSING;
    return syscall(SYS_io_submit, context, 1L, (struct iocb *[]){&request}) != 1 ||
           syscall(SYS_io_getevents, context, 1L, 1L, &event, NULL) != 1;
}

static int ring(void)
{
    long made = syscall(SYS_io_uring_setup, 1, &(struct io_uring_params){0});
    return made < 0 ? MISSING : (int)syscall(SYS_io_uring_enter, made, 0, 0, 0, NULL, 0L);
}

static int mapped(int file)
{
    struct rusage usage;
    fsync(file);
    posix_fadvise(file, 0, 0, POSIX_FADV_DONTNEED);
    memcpy(buffer, mmap(NULL, MAPPED_BYTES, PROT_READ, MAP_SHARED, file, 0), sizeof buffer);
    usleep(5000);
    return getrusage(RUSAGE_SELF, &usage) || !usage.ru_majflt ? MISSING : 0;
}

int main(int argc, char **argv)
{
    int file = open("data", O_RDONLY);
    char mode = *argv[argc - 1];
    return mode == 'p'   ? posix(file)
           : mode == 'n' ? native(file)
           : mode == 'r' ? ring()
                         : mapped(file);
}
