/* What tells a process from others with its pid, and whether it still lives. A pid means something
 * only within one boot and one pid namespace, and only until it is used again.
 * Async-signal-safe. */
#ifndef CPROF_COMMON_FORMAT_IDENTITY_H
#define CPROF_COMMON_FORMAT_IDENTITY_H

#include <stdbool.h>
#include <stdint.h>

#include "common/format/format.h"

/* Each of these is about the caller, and is 0 where /proc does not say. */
uint64_t identity_boot(void);
uint32_t identity_pid_namespace(void);
uint32_t identity_time_namespace(void);

/* At most how long ago the kernel made the caller's process. It errs by up to 10 ms. */
uint64_t identity_age_ns(void);

/* Its pid in the namespace for which /proc was mounted, if that differs from its own. For a new
 * process in a new namespace, this is the pid by which its parent knows it. */
int32_t identity_outer_pid(void);

/* Notes in a new profile's header which boot, pid namespace and clock its creator has. */
void identity_describe_host(struct profile_header *header);

/* A process as a profile's entry or launch names it. */
struct identity {
    int32_t pid;
    uint32_t pid_namespace; /* 0 if unknown */
    uint64_t seen_ticks;    /* when it had that pid; 0 if unknown */
};

/* Whoever could do harm by taking a process for gone must take a doubt for alive. */
enum presence { PRESENCE_GONE, PRESENCE_DOUBTFUL, PRESENCE_ALIVE };

/* Asks the kernel. A zombie is gone. Another boot or machine is a doubt, as is a pid namespace that
 * the caller cannot see into. */
enum presence identity_presence(const struct profile_header *header, struct identity who);

static inline struct identity identity_of_process(const struct profile_process *entry)
{
    return (struct identity){entry->pid, entry->pid_namespace, entry->start_ticks};
}

static inline struct identity identity_of_launch(const struct profile_header *header,
                                                 const struct profile_launch *launch)
{
    /* The launch without a time is that of `cprof run`, which made the profile. */
    return (struct identity){
        launch->pid, launch->ticks ? launch->pid_namespace : header->pid_namespace, launch->ticks};
}

/* CLOCK_REALTIME less CLOCK_MONOTONIC. It differs between time namespaces, and changes when the
 * machine sleeps or its date is set, so readings that agree on it can be compared. */
int64_t identity_epoch_ns(void);
bool identity_epochs_agree(int64_t a_ns, int64_t b_ns);

/* What to add to the caller's CLOCK_MONOTONIC_RAW to get that of the profile's creator. */
int64_t identity_clock_offset_ns(const struct profile_header *header);

/* The present, by the CLOCK_MONOTONIC_RAW of the profile's creator. */
uint64_t identity_now_ns(const struct profile_header *header);

#endif
