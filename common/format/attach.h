/* What `cprof attach` and the library say to each other. */
#ifndef CPROF_COMMON_FORMAT_ATTACH_H
#define CPROF_COMMON_FORMAT_ATTACH_H

#include "common/format/format.h"

/* The command loads the library by a path that starts so. That keeps it from starting by itself,
 * and no dlopen of the program's can be taken to mean it. */
#define ATTACH_PATH_PREFIX "/.//."

/* long ENTRY(action, profile descriptor, request descriptor, the address at which the calling
 * thread was stopped), which returns 0 or -errno. */
#define ATTACH_ENTRY "cprof_attach_entry"

/* That of the CPU timers, as in preload/cpu/timer_signal.h. */
enum { ATTACH_TIMER_SIGNAL = 33 };

enum attach_action {
    /* No thread may be running the library's code. -EBUSY: another command is attached. -EAGAIN: a
     * dead one was until now. -EPROTO: the library is of another version. */
    ATTACH_ENTER,
    ATTACH_LEAVE, /* unless a living command is attached */
};

/* Whether an attachment has ended while the process lived on. */
static inline bool attach_has_left(const struct profile_process *process)
{
    return process->state == PROCESS_RUNNING && process->end_ticks;
}

/* A thread that was there before the attachment. */
struct attach_thread {
    int32_t tid;     /* in the process's own namespace */
    int32_t op;      /* the catalog's function in which it is blocked, or -1 */
    uint64_t object; /* that call's descriptor or lock */
    uint64_t site;   /* its return address; 0 if unknown */
    uint64_t runnable_ns;
    uint32_t takes_samples; /* it is libc's, and does not block the timers' signal */
    uint32_t reserved;
    char name[16];
};

/* It is followed by the threads; then by the seccomp filters, each a 64-bit count and that many
 * rules; then by NAME=VALUE strings, which end with an empty one. */
struct attach_request {
    char version[32];
    uint64_t run_id;
    /* A robust futex in the profile, which holds the command's thread id. The kernel clears that
     * when the command dies, however it does. */
    profile_ref alive_lock;
    uint32_t thread_count, filter_count;
    uint32_t reserved;
};

#endif
