/* The start of a profile, from which all else is reached. Part of common/format/format.h. */
#ifndef CPROF_COMMON_FORMAT_LAYOUT_HEADER_H
#define CPROF_COMMON_FORMAT_LAYOUT_HEADER_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#define PROFILE_MAGIC "\177CPROF\r\n"
enum { PROFILE_VERSION = 2, PROFILE_REF_UNIT = 8 };

/* A file offset divided by PROFILE_REF_UNIT. 0 is "none". */
typedef uint32_t profile_ref;

enum profile_clock { PROFILE_CLOCK_UNSET, PROFILE_CLOCK_COUNTER, PROFILE_CLOCK_MONOTONIC };
enum profile_timing { TIMING_ALL, TIMING_SAMPLED, TIMING_OFF };

/* Where the counts are while a run lasts. */
enum profile_placement {
    PLACED_IN_FILE,   /* which each writer holds locked through its mapping */
    PLACED_IN_LAYER,  /* in the file, on overlayfs, where a mapping holds no lock */
    PLACED_IN_MEMORY, /* in a staging file, from which this one is written */
};

/* How long the writer's structs were. A reader takes the fields beyond that as 0. */
struct profile_sizes {
    uint16_t header, process, thread, launch;
};

/* Format 1 is format 2 with these sizes, which its header does not state. */
#define PROFILE_SIZES_OF_FORMAT_1 ((struct profile_sizes){256, 88, 472, 24})

/* For writers alone: what keeps a run of any length bounded. See preload/profile/crowd.h. */
struct profile_crowd {
    uint64_t since_ticks; /* when the run became crowded, or 0 */
    uint32_t entries;     /* processes and launches without a seat */
    profile_ref benches;
    uint32_t subjects; /* records with a file or lock, in entries that have seats */
    uint32_t heavy_names, heavy_processes, fates; /* kept since it became crowded */
};

struct profile_header {
    char magic[8];
    uint32_t version;
    uint32_t clock; /* enum profile_clock; the first traced process sets it and the next five */
    uint64_t start_ticks;
    uint64_t start_monotonic_ns; /* CLOCK_MONOTONIC_RAW at start_ticks */
    uint64_t ns_per_tick_q32;    /* fixed point, 32 fraction bits */
    uint64_t calibrated_ticks;   /* when ns_per_tick_q32 was last refined */
    uint32_t probe_ticks;        /* what one timed call adds to the program */
    uint32_t probe_outer_ticks;  /* the part of that which falls outside the call's own duration */
    uint64_t start_realtime_ns;

    uint64_t end_monotonic_ns; /* when the first process ended, if it or `cprof run` saw that */
    uint64_t run_id;
    uint64_t capacity_bytes;
    uint64_t retired_1[2];
    int32_t
        reporter_pid; /* as in common/store/outlets.h; a copy for readers, which no writer trusts */
    uint32_t paused;  /* the state in which a new program starts */
    uint32_t timing;  /* enum profile_timing */
    int32_t rank, rank_count; /* -1 and 0 outside an MPI or Slurm job */
    profile_ref host, job;    /* texts; job tells one launch's ranks from another's */
    profile_ref symbols;      /* profile_symbols, added by the command */

    uint64_t used_bytes;      /* everything lies below this */
    uint64_t committed_bytes; /* the disk has blocks for everything below this */
    uint64_t headroom_bytes;  /* least distance that writers keep between the two */
    uint64_t lost_calls;      /* made when not even a function's name would fit */
    profile_ref index;        /* root of the writers' index of interned objects */
    profile_ref processes, launches, gaps;
    profile_ref spilled_ops; /* the ops that have spill counts */
    uint32_t object_names;   /* distinct paths and addresses named so far */
    uint32_t retired_2[2];
    int32_t first_pid;      /* of the first traced process */
    uint32_t waited_status; /* 1 + its exit status, if `cprof run` saw it exit */

    /* Format 1 has zeros from here to byte 256. */
    struct profile_sizes sizes;
    profile_ref sections;
    uint32_t placement;  /* enum profile_placement */
    uint64_t file_inode; /* tells the file from a copy; 0 with PLACED_IN_FILE */
    uint32_t is_behind;  /* the staging file has counts that this one lacks */
    int32_t creator_pid;

    /* Where the profile was created; see common/format/identity.h. */
    uint64_t boot;
    uint32_t pid_namespace, time_namespace;
    int64_t epoch_ns;
    uint32_t first_pid_namespace; /* that of first_pid */
    int32_t highest_pid;          /* of any entry so far: a higher one is no reused pid */
    profile_ref fates;
    uint32_t default_name; /* a hash of the file's name, if cprof chose its path; else 0 */
    profile_ref through;   /* text: the patterns of CPROF_THROUGH */
    struct profile_crowd crowd;
    uint32_t forbids_handover; /* a process has a seccomp filter that does; for writers alone */
    uint32_t lacks_status;     /* end_monotonic_ns is not from the first process's parent */
};

/* The root of a kind of data that not every reader knows. */
struct profile_section {
    char name[16]; /* the key; padded with NULs */
    profile_ref next;
    uint32_t listed;
    uint64_t data[]; /* as its name says */
};

_Static_assert(offsetof(struct profile_header, sizes) == 208, "fields are added at the end");

#endif
