/* Processes, how they began and ended, and what was not seen. Part of common/format/format.h. */
#ifndef CPROF_COMMON_FORMAT_LAYOUT_PROCESSES_H
#define CPROF_COMMON_FORMAT_LAYOUT_PROCESSES_H

#include "common/format/layout/header.h"

enum { SLOW_FRAMES = 5, SLOW_FRAME_PARTS = 8 };

/* One of the slowest cprof_frame_begin() to cprof_frame_end() spans. */
struct profile_slow_frame {
    uint64_t ticks; /* 0: unused */
    uint64_t number, start_ticks;
    struct profile_frame_part { /* where most self time went, largest first */
        profile_ref node, thread;
        uint64_t calls, self_ticks;
    } parts[SLOW_FRAME_PARTS];
};

enum process_state {
    PROCESS_RUNNING, /* or it ended without noting that */
    PROCESS_EXITED,
    PROCESS_REPLACED, /* by exec; the new program has an entry of its own */
};

/* One program in one process. */
struct profile_process {
    profile_ref next;
    int32_t pid, parent_pid;
    uint32_t state;      /* enum process_state */
    int32_t exit_status; /* with PROCESS_EXITED */
    uint32_t paused;     /* anyone may set this, through common/format/pause.h */
    int32_t rank;
    profile_ref program; /* text: the name that it was started by, without folders */
    profile_ref threads;
    profile_ref slow_frames; /* SLOW_FRAMES of profile_slow_frame, in no order */
    uint64_t start_ticks, end_ticks;
    int64_t pause_clock_ns; /* time spent paused; during a pause, that less the present moment */
    uint64_t pause_start_ns, pause_end_ns; /* the latest of each, by CLOCK_MONOTONIC_RAW */
    uint32_t skips_io;      /* it has called a function with OP_KERNEL_IO that was not selected */
    uint32_t uid;           /* effective, when its program started */
    uint32_t pid_namespace; /* its inode number */
    int32_t outer_pid;      /* its pid to a parent in another namespace */
    uint64_t born_ticks;    /* the process is no older; set where its pid may have been reused */
    uint32_t forked;        /* it is a new process for certain, and no exec began it */
    /* While it ran, a limit held its cgroup back this long, summed over CPUs. The figures are the
     * cgroup's, so those of processes that ran together overlap. */
    profile_ref cgroup; /* text: the limited cgroup's path; 0 if there is none */
    uint64_t throttled_ns, throttled_periods;
    profile_ref title;   /* text, padded with NULs: what it wrote over its arguments */
    profile_ref command; /* text: its arguments, quoted as for a shell; with CPROF_ARGUMENTS */
    /* With a seat, later processes of the same program may take the entry over. Its pid, times and
     * state are then the latest one's, and its threads hold the counts of all. */
    profile_ref seat;
    uint32_t merged;          /* how many came before the latest */
    uint32_t merged_replaced; /* those of them that lived on in another entry */

    uint32_t exits_unseen; /* its runtime makes the last system call itself, as Go's does */
};

enum launch_state {
    LAUNCH_STARTED,  /* a gap, unless the process then adds an entry */
    LAUNCH_SETTLED,  /* nothing ran, or there is no more to tell */
    LAUNCH_LEFT_OUT, /* a gap: the new environment lacks cprof */
};

#define LAUNCH_NEVER_JOINED                                                                        \
    "it never loaded cprof: static, setuid, 32-bit, or unable to start or to open the profile"

/* An exec or a spawn. */
struct profile_launch {
    profile_ref next;
    int32_t pid;    /* 0 while unknown */
    uint32_t state; /* enum launch_state */
    profile_ref path;
    uint64_t ticks;         /* once pid is known, a moment at which the process had it */
    uint32_t pid_namespace; /* that of the launcher, and so of pid */
    profile_ref obstacle;   /* a text: why it was left out */
    profile_ref seat;       /* with one, it is reused, and its place in the list tells nothing */
};

enum fate_kind {
    FATE_SENT_KILL, /* it was sent SIGKILL */
    FATE_REAPED,    /* its parent's wait gave `status` */
    FATE_GONE,      /* its parent's wait did not ask how it ended */
};

/* What one process saw of the end of another. */
struct profile_fate {
    profile_ref next;
    uint32_t kind; /* enum fate_kind */
    int32_t pid;
    uint32_t pid_namespace;
    uint64_t alive_ticks, gone_ticks; /* it ended between the two; the first may be 0 */
    int32_t status;                   /* as from waitpid() */
};

enum gap_kind {
    GAP_UNMATCHED_PATTERN,
    GAP_UNTRACED_PROCESS,
    GAP_UNTRACED_CALLS,
    GAP_UNTIMED_CALLS,
    GAP_DROPPED_EVENTS,
    GAP_PROFILE_FULL,
    GAP_FOLDED_DETAIL,
    GAP_MISUSE,
    GAP_UNSAMPLED_CPU,
    GAP_KINDS,
};

/* Something that the run could not see or keep. Readers infer further gaps from the counts. */
struct profile_gap {
    uint32_t kind; /* enum gap_kind */
    profile_ref subject;
    profile_ref next;
    profile_ref detail; /* text: the cause or the remedy */
    uint32_t listed;
    uint32_t closed; /* no gap after all: the pattern matched later or in another process */
    uint64_t count;  /* times it was met */
};

_Static_assert(offsetof(struct profile_process, skips_io) == 80, "fields are added at the end");

#endif
