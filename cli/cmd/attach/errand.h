/* Having a borrowed thread make a list of calls, and go back to what it was doing with its
 * registers, signal mask, errno and dlerror as they were. It does so even if we die meanwhile. */
#ifndef CPROF_CLI_CMD_ATTACH_ERRAND_H
#define CPROF_CLI_CMD_ATTACH_ERRAND_H

#include "cli/cmd/attach/borrow.h"
#include "preload/arch/errand.h"

enum { ERRAND_STEPS = 32, ERRAND_DATA_BYTES = PATH_MAX + 512 };

/* Our copy of what lies on the thread's stack. */
struct errand_block {
    struct errand_step steps[ERRAND_STEPS];
    _Alignas(16) char data[ERRAND_DATA_BYTES];
};

struct errand {
    struct host *host;
    struct borrowed thread;
    uint64_t code, syscall, errno_location; /* addresses in the host */
    int64_t dlerror_offset;                 /* from errno */
    uint64_t block_address, frame_address;
    size_t frame_bytes, data_bytes;
    unsigned step_count, pauses_left;
    int pause_signal, owed_signal;
    bool has_begun;
    void *kept; /* the thread's errno and dlerror */
    struct errand_block block;
    uint8_t frame[MACHINE_FRAME_BYTES];
};

/* Borrows a thread. After that, add steps and call errand_run() until the last of them has run.
 * These two return false with the host's problem noted, and the thread let go. */
bool errand_begin(struct errand *errand, struct host *host, enum errand_kind kind);

/* Runs up to the next pause, or to the end. The block then has the results, and may be changed. */
bool errand_run(struct errand *errand);

/* Adds a call. A step whose function is 0 is skipped, unless that is filled in during a pause. */
#define ERRAND_CALL(errand, function, ...)                                                         \
    errand_add(errand, (struct errand_step){function, {__VA_ARGS__}, -1, 0})
#define ERRAND_SYSCALL(errand, ...) ERRAND_CALL(errand, (errand)->syscall, __VA_ARGS__)
struct errand_step *errand_add(struct errand *errand, struct errand_step step);

void errand_add_pause(struct errand *errand);

/* Adds a step that swaps two parts of the block. */
struct errand_step *errand_add_exchange(struct errand *errand, void *a, void *b, size_t size);

/* Zeroed room in the block. */
void *errand_room(struct errand *errand, size_t size);

/* Where a part of the block is to the host. */
uint64_t errand_address(const struct errand *errand, const void *part);

#endif
