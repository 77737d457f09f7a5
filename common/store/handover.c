#include "common/store/handover.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <stddef.h>
#include <string.h>

#include "common/base/kernel.h"
#include "common/base/text.h"
#include "common/store/staging.h"

/* A keeper that has been stopped must not hold the program up for ever. */
enum { PATIENCE_S = 2 };

void handover_message_prepare(struct handover_message *message)
{
    *message = (struct handover_message){
        .header = {.msg_iov = &message->part,
                   .msg_iovlen = 1,
                   .msg_control = message->control,
                   .msg_controllen = sizeof message->control},
        .part = {&message->byte, 1},
    };
}

socklen_t handover_address(struct sockaddr_un *address, uint64_t run_id)
{
    *address = (struct sockaddr_un){.sun_family = AF_UNIX};
    struct text name = {.bytes = address->sun_path + 1, .capacity = sizeof address->sun_path - 1};
    text_format(&name, "cprof-%llx", (unsigned long long)run_id);
    return (socklen_t)(offsetof(struct sockaddr_un, sun_path) + 1 + name.size);
}

/* Others may be able to replace the file, or to edit its header, but not to give a file of
 * somebody else's this run's id. */
long handover_open(const char *path, uint64_t run_id, bool is_staged)
{
    long fd =
        KERNEL(openat, AT_FDCWD, path, O_RDWR | O_CLOEXEC | O_NOCTTY | O_NONBLOCK | O_NOFOLLOW);
    if (fd >= 0 && is_staged) {
        long profile = fd;
        fd = staging_open(profile, O_RDWR);
        KERNEL(close, profile);
    }
    struct profile_header header;
    if (fd < 0 || (store_read_header(fd, &header) && header.run_id == run_id))
        return fd;
    KERNEL(close, fd);
    return -ESTALE;
}

/* Anyone can take the name once the keeper has gone, and must not be told the key. */
static bool peer_is_root(long connection)
{
    struct ucred peer;
    socklen_t size = sizeof peer;
    return !KERNEL(getsockopt, connection, SOL_SOCKET, SO_PEERCRED, &peer, &size) && !peer.uid;
}

static long receive(long connection)
{
    struct pollfd ready = {.fd = (int)connection, .events = POLLIN};
    struct timespec left = {.tv_sec = PATIENCE_S}; /* which the kernel counts down */
    while (KERNEL(ppoll, &ready, 1, &left, NULL, 0) == -EINTR) {
    }
    struct handover_message message;
    handover_message_prepare(&message);
    if (KERNEL(recvmsg, connection, &message.header, MSG_CMSG_CLOEXEC) <= 0)
        return -EACCES;
    const struct cmsghdr *rights = CMSG_FIRSTHDR(&message.header);
    int fd = -EACCES;
    if (rights && rights->cmsg_type == SCM_RIGHTS && rights->cmsg_len == CMSG_LEN(sizeof fd))
        memcpy(&fd, CMSG_DATA(rights), sizeof fd);
    return fd;
}

long handover_ask(uint64_t run_id, uint64_t key)
{
    long connection =
        key ? KERNEL(socket, AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC | SOCK_NONBLOCK, 0) : -1;
    if (connection < 0)
        return -EACCES;
    struct sockaddr_un address;
    socklen_t size = handover_address(&address, run_id);
    bool asked = !KERNEL(connect, connection, &address, size) && peer_is_root(connection) &&
                 KERNEL(sendto, connection, &key, sizeof key, MSG_NOSIGNAL, NULL, 0) > 0;
    long fd = asked ? receive(connection) : -EACCES;
    KERNEL(close, connection);
    return fd;
}
