#include "common/store/handover.h"

#include <errno.h>
#include <fcntl.h>
#include <stddef.h>
#include <string.h>
#include <sys/time.h>

#include "common/base/kernel.h"
#include "common/base/text.h"
#include "common/store/staging.h"

/* A keeper that has been stopped must not hold the program up for ever. */
enum { PATIENCE_S = 5 };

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

socklen_t handover_address(struct sockaddr_un *address, uint64_t run_id, uint64_t key)
{
    *address = (struct sockaddr_un){.sun_family = AF_UNIX};
    struct text name = {.bytes = address->sun_path + 1, .capacity = sizeof address->sun_path - 1};
    text_format(&name, "cprof-%llx-%x", (unsigned long long)run_id, (unsigned)(uint8_t)key);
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

static void read_control(const struct handover_message *message, size_t at, int type, void *value,
                         size_t size)
{
    const struct cmsghdr *part = (const struct cmsghdr *)(message->control + at);
    if (at + CMSG_LEN(size) <= message->header.msg_controllen && part->cmsg_type == type)
        memcpy(value, CMSG_DATA(part), size);
}

struct ucred handover_sender(const struct handover_message *message)
{
    struct ucred sender = {.uid = (uid_t)-1};
    read_control(message, 0, SCM_CREDENTIALS, &sender, sizeof sender);
    return sender;
}

static long receive(long connection)
{
    int fd = -EACCES;
    struct handover_message message;
    handover_message_prepare(&message);
    /* The padding would have room for a second descriptor. */
    message.header.msg_controllen = CMSG_SPACE(sizeof(struct ucred)) + CMSG_LEN(sizeof fd);
    long result;
    do
        result = KERNEL(recvmsg, connection, &message.header, MSG_CMSG_CLOEXEC);
    while (result == -EINTR);
    if (result >= 0)
        read_control(&message, CMSG_SPACE(sizeof(struct ucred)), SCM_RIGHTS, &fd, sizeof fd);
    /* Anyone can take the name once the keeper has gone. */
    if (fd < 0 || !handover_sender(&message).uid)
        return fd;
    KERNEL(close, fd);
    return -EACCES;
}

/* With SO_PASSCRED, connecting also gives the socket an address for the answer. */
static bool send_key(long connection, uint64_t run_id, uint64_t key)
{
    struct timeval patience = {.tv_sec = PATIENCE_S};
    struct sockaddr_un address;
    socklen_t size = handover_address(&address, run_id, key);
    int yes = 1;
    if (KERNEL(setsockopt, connection, SOL_SOCKET, SO_PASSCRED, &yes, sizeof yes) ||
        KERNEL(setsockopt, connection, SOL_SOCKET, SO_SNDTIMEO, &patience, sizeof patience) ||
        KERNEL(setsockopt, connection, SOL_SOCKET, SO_RCVTIMEO, &patience, sizeof patience) ||
        KERNEL(connect, connection, &address, size))
        return false;
    long result;
    do
        result = KERNEL(sendto, connection, &key, sizeof key, MSG_NOSIGNAL, NULL, 0);
    while (result == -EINTR);
    return result > 0;
}

long handover_ask(uint64_t run_id, uint64_t key)
{
    long connection = key ? KERNEL(socket, AF_UNIX, SOCK_DGRAM | SOCK_CLOEXEC, 0) : -1;
    if (connection < 0)
        return -EACCES;
    long fd = send_key(connection, run_id, key) ? receive(connection) : -EACCES;
    KERNEL(close, connection);
    return fd;
}
