#include "preload/sys/file.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <time.h>

#include "common/base/kernel.h"
#include "preload/sys/signals.h"

long file_read(const char *path, char *buffer, size_t capacity)
{
    long descriptor = KERNEL(openat, AT_FDCWD, path, O_RDONLY | O_CLOEXEC);
    if (descriptor < 0)
        return descriptor;
    buffer[0] = '\0';
    long size = KERNEL(read, descriptor, buffer, capacity - 1);
    KERNEL(close, descriptor);
    buffer[size < 0 ? 0 : size] = '\0';
    return size;
}

/* The program may have made the descriptor non-blocking. */
static bool wait_for_room(int descriptor)
{
    struct pollfd wanted = {.fd = descriptor, .events = POLLOUT};
    struct timespec patience = {.tv_sec = 1};
    return KERNEL(ppoll, &wanted, 1, &patience, NULL, 0) > 0;
}

static long write_all(int descriptor, const char *bytes, size_t size)
{
    while (size) {
        long written = KERNEL(write, descriptor, bytes, size);
        if (written == -EINTR || (written == -EAGAIN && wait_for_room(descriptor)))
            continue;
        if (written <= 0)
            return written ? written : -EIO;
        bytes += written;
        size -= (size_t)written;
    }
    return 0;
}

uint64_t file_number_after(const char *text, const char *label)
{
    const char *at = strstr(text, label);
    uint64_t number = 0;
    for (at = at ? at + strlen(label) : ""; *at >= '0' && *at <= '9'; at++)
        number = number * 10 + (uint64_t)(*at - '0');
    return number;
}

long file_write(int descriptor, const char *bytes, size_t size)
{
    uint64_t mask = signals_block(SIGNAL_BIT(SIGPIPE) | SIGNAL_BIT(SIGXFSZ) | SIGNAL_BIT(SIGTTOU));
    if (mask == SIGNALS_ALL)
        return -EPERM;
    uint64_t pending = 0;
    KERNEL(rt_sigpending, &pending, sizeof pending);
    long result = write_all(descriptor, bytes, size);
    uint64_t caused = result == -EPIPE   ? SIGNAL_BIT(SIGPIPE)
                      : result == -EFBIG ? SIGNAL_BIT(SIGXFSZ)
                                         : 0;
    struct timespec at_once = {0};
    if (caused & ~pending)
        KERNEL(rt_sigtimedwait, &caused, NULL, &at_once, sizeof caused);
    signals_restore(mask);
    return result;
}

void file_absolute(struct text *out, const char *path)
{
    if (path[0] != '/') {
        long size = KERNEL(getcwd, out->bytes + out->size, out->capacity - out->size);
        if (size > 2)
            out->size += (size_t)size - 1;
        if (size > 0)
            text_add(out, "/");
        while (path[0] == '.' && path[1] == '/')
            path += 2;
    }
    text_add(out, path);
}
