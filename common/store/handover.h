/* A program that runs as another user cannot open the profile. It asks the run's keeper, which is
 * cli/cmd/run/keeper.c, for a descriptor: it sends the key from its ticket over an abstract socket.
 * Async-signal-safe. */
#ifndef CPROF_COMMON_STORE_HANDOVER_H
#define CPROF_COMMON_STORE_HANDOVER_H

#include <stdbool.h>
#include <stdint.h>
#include <sys/socket.h>
#include <sys/un.h>

/* The keeper's answer: one byte, and the descriptor of the file that the run counts in. */
struct handover_message {
    struct msghdr header;
    struct iovec part;
    char byte;
    _Alignas(struct cmsghdr) char control[CMSG_SPACE(sizeof(int))];
};

void handover_message_prepare(struct handover_message *message);

/* Where a run's keeper listens. Returns the address's length. */
socklen_t handover_address(struct sockaddr_un *address, uint64_t run_id);

/* Opens the file that a run counts in, to be handed to another user. Returns a descriptor or
 * -errno: -ESTALE if the path has come to mean some other file. */
long handover_open(const char *path, uint64_t run_id, bool is_staged);

/* A descriptor for the caller to close, or -EACCES. */
long handover_ask(uint64_t run_id, uint64_t key);

#endif
