/* A program that runs as another user cannot open the profile. It asks the run's keeper, which is
 * cli/cmd/run/keeper.c, for its user's annex: it sends the key from its ticket to an abstract
 * datagram socket. Async-signal-safe. */
#ifndef CPROF_COMMON_STORE_HANDOVER_H
#define CPROF_COMMON_STORE_HANDOVER_H

#include <stdbool.h>
#include <stdint.h>
#include <sys/socket.h>
#include <sys/un.h>

/* One byte, who sent it, and in the keeper's answer a descriptor. */
struct handover_message {
    struct msghdr header;
    struct iovec part;
    char byte;
    _Alignas(
        struct cmsghdr) char control[CMSG_SPACE(sizeof(struct ucred)) + CMSG_SPACE(sizeof(int))];
};

void handover_message_prepare(struct handover_message *message);

/* As the kernel has it, for a socket with SO_PASSCRED. Else no process, and no user. */
struct ucred handover_sender(const struct handover_message *message);

/* Where a run's keeper listens. Returns the address's length. Anyone can see it; it has a byte of
 * the key, so that a wrong one is most often refused at once. */
socklen_t handover_address(struct sockaddr_un *address, uint64_t run_id, uint64_t key);

/* Opens the file that a run counts in. Returns a descriptor or -errno: -ESTALE if the path has come
 * to mean some other file. */
long handover_open(const char *path, uint64_t run_id, bool is_staged);

/* A descriptor for the caller to close, or -EACCES. */
long handover_ask(uint64_t run_id, uint64_t key);

#endif
