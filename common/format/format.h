/* The profile file, format 2. Threads count straight into it; docs/format.md is the guide.
 *
 * Fields are little-endian and fixed-width. Objects name each other by profile_ref. Space is handed
 * out in rising order and never moves, so a larger ref is a younger object. Lists are pushed at the
 * head with a release store once their element is whole. A reader trusts none of this: the file may
 * be live, cut short or foreign.
 *
 * The format grows in two ways that need no new version. The structs in profile_sizes take new
 * fields at their end, where 0 must mean "not known". And a new kind of data is announced by a
 * profile_section, so that a reader which does not know it can say so. */
#ifndef CPROF_COMMON_FORMAT_FORMAT_H
#define CPROF_COMMON_FORMAT_FORMAT_H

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

struct profile_text {
    uint32_t size; /* without the NUL that follows; any bytes may occur */
    char bytes[];
};

struct profile_module {
    profile_ref path;
    uint32_t build_id_size;
    uint8_t build_id[32];
    uint64_t file_bytes, mtime_ns; /* set only without a build id */
    /* Format 1 ends here. */
    profile_ref name; /* text: the link that it was started or loaded by; 0 if path ends in that */
    uint32_t reserved;
};

/* A code or data address. Calls are named by their return address. */
struct profile_site {
    profile_ref module; /* 0: generated code or the heap, and address is absolute */
    profile_ref source; /* text: the file that an annotation gave, with line */
    uint32_t line;
    /* A profile_stack: the library's frames from the call outwards, and then this one. If no frame
     * of the user's was found, this site is the stack's first instead. */
    profile_ref via;
    uint64_t address; /* as in the module's ELF file */
};

struct profile_stack {
    uint32_t depth;
    profile_ref sites[]; /* innermost first */
};

/* What the command resolved, so that the profile can be read without its binaries. */
struct profile_symbols {
    uint32_t count;
    struct profile_symbol {
        profile_ref site;         /* ascending */
        profile_ref name, source; /* texts */
        /* Format 1 ends here. */
        profile_ref frames; /* the innermost profile_source_frame; 0 if nothing is inlined there */
        profile_ref callee; /* text: the symbol, if the call there goes to another module; or 0 */
    } entries[];
};

struct profile_source_frame {
    profile_ref outer;      /* the frame that it was inlined into, at a lower offset; or 0 */
    profile_ref name, file; /* texts */
    uint32_t line;
};

enum op_class {
    OP_CATALOG,
    OP_FUNCTION,
    OP_SCOPE,
    OP_TASK,
    OP_SAMPLE,
    OP_FRAME,
    OP_MARK,
    OP_CLASSES,
};

/* Whether the program marked it, where the other classes are functions that it called. */
static inline bool op_class_is_annotation(unsigned op_class)
{
    return op_class != OP_CATALOG && op_class != OP_FUNCTION;
}

enum op_flag {
    OP_IDLE = 1 << 0,         /* waits for something to do: poll, sleep, join, condition wait */
    OP_ON_FILE = 1 << 1,      /* the record's subject is a text: a path, tcp:…, unix:…, pipe */
    OP_ON_LOCK = 1 << 2,      /* the record's subject is a site: the lock's address */
    OP_ACQUIRES = 1 << 3,     /* takes its lock; the record's amount is ticks held, not bytes */
    OP_READS = 1 << 4,        /* its bytes came in */
    OP_WRITES = 1 << 5,       /* its bytes went out */
    OP_KERNEL_IO = 1 << 6,    /* its bytes are among those of /proc/PID/io */
    OP_LENDS_SITE = 1 << 7,   /* calls made inside it belong to its caller: operator new */
    OP_NEVER_BLOCKS = 1 << 8, /* may be timed by sampling */
    OP_JOINS = 1 << 9,        /* waits for the end of the thread in profile_thread.joins */
    OP_ALL_FLAGS = (1 << 10) - 1,
};

/* A function or an annotation. */
struct profile_op {
    profile_ref name;    /* text, not demangled; "domain/name" for a task */
    profile_ref kind;    /* text: a group ("@file"), a library's file name or a domain */
    profile_ref library; /* the module that defines a function */
    uint16_t op_class;   /* enum op_class */
    uint16_t flags;      /* enum op_flag */
    /* Calls that no record could take. They add to the function's totals, untimed. */
    profile_ref next_spilled;
    uint32_t listed;
    uint64_t spill_calls, spill_errors, spill_bytes;
};

/* What a node has in common with an ancestor, whose total then includes its own. */
enum recursion {
    RECURSION_NONE,
    RECURSION_OP,   /* the op */
    RECURSION_EDGE, /* also the parent's op. It may stand for many levels, whose totals overlap */
    RECURSION_KINDS,
};

/* A place in the call tree, shared by all threads. A parent is older than its children. */
struct profile_node {
    profile_ref parent; /* 0 at the top */
    profile_ref op;
    profile_ref lent_site; /* with OP_LENDS_SITE */
    uint32_t recursion;    /* enum recursion */
    profile_ref context;   /* the parent of calls made here: itself, or a like node */
};

enum {
    HISTOGRAM_FIRST_BUCKETS = 128, /* in a long block, where most of a record's calls fall */
    HISTOGRAM_BLOCK_BUCKETS = 64,  /* in every other block */
    HISTOGRAM_SPARSE_BUCKETS = 14,
    HISTOGRAM_SPARSE = UINT16_MAX, /* as a block's first_bucket */
    HISTOGRAM_SPARSE_SHIFT = 16,
    RECORD_INLINE_DURATIONS = 6,
};

/* Counts for a run of buckets (common/format/histogram.h). Blocks that cover the same run add up.
 * A bucket's index is its number modulo `buckets`.
 * In a sparse block, each count has its own bucket above it, from bit HISTOGRAM_SPARSE_SHIFT on. */
struct profile_histogram {
    profile_ref next;
    uint16_t first_bucket, buckets;
    uint32_t counts[];
};

/* How a call ended: 0, an errno, or one of these plus a code. */
enum outcome {
    OUTCOME_ADDRINFO = 0x1000,  /* plus the negated EAI_ code */
    OUTCOME_HERRNO = 0x2000,    /* plus h_errno */
    OUTCOME_CONTENDED = 0x8000, /* a flag: the lock was held by another thread */
};

enum record_flag {
    RECORD_FOLDED = 1 << 0,    /* stands for files or locks that were too light to name */
    RECORD_COARSE = 1 << 1,    /* stands for several call sites and subjects */
    RECORD_UNROOTED = 1 << 2,  /* coarser still: its place in the tree is unknown */
    RECORD_ESTIMATED = 1 << 3, /* times come from samples, already scaled up */
    RECORD_UNBINNED = 1 << 4,  /* all calls were timed, but the histogram had no room for some */
    RECORD_VARIANT = 1 << 5,
    RECORD_ON_FIFO = 1 << 6,  /* reads from a named pipe, or has waited to open one */
    RECORD_CONTENDS = 1 << 7, /* without OP_ACQUIRES, yet it has been seen to wait for a lock */
    RECORD_ON_GIL = 1 << 8,   /* its lock is Python's */
    RECORD_INNER = 1 << 9,    /* an operator's malloc or free, whose time is in the operator's */
    /* Has only calls that are open, and the file of that one as its subject; see light_calls.h. */
    RECORD_LIGHT = 1 << 10,
};

/* One thread's calls of one function, from one site, on one subject.
 *
 * A call is counted as it begins. If it then fails, contends or keeps a stack, its result goes to a
 * variant, which counts it again: the calls that stayed with a record are its own less those of its
 * variants. A variant shares its record's node, site and subject. The histogram holds one count per
 * timed call; the others are still open, never returned, or ran while timing was off. */
struct profile_record {
    uint64_t key_site, key_place, key_object; /* for the writer alone */
    uint64_t calls;
    uint64_t total_ticks;
    uint64_t amount;             /* bytes, or ticks held with OP_ACQUIRES */
    profile_ref context;         /* for the writer alone, as is the rest of this cache line */
    profile_ref first_histogram; /* also on the list below */
    uint16_t quick_low, quick_count;
    union {
        struct {
            uint32_t countdown : 8;
            uint32_t stub : 24; /* or, in a record that needs none, a later record's hash */
        };
        uint32_t countdown_word;
    };

    int64_t child_ticks;           /* self time is total_ticks less this, and at least 0 */
    uint64_t min_ticks, max_ticks; /* when the histogram is not empty */
    profile_ref next;              /* in the thread's records, or in the record's variants */
    profile_ref node;
    profile_ref site;
    union {
        struct {
            profile_ref subject; /* see OP_ON_FILE and OP_ON_LOCK */
            profile_ref variants;
        };
        struct { /* with RECORD_VARIANT */
            profile_ref stack;
            uint32_t outcome;
        };
    };
    profile_ref histograms;
    /* Some durations, as bucket + 1. They add to the histograms. */
    uint16_t inline_buckets[RECORD_INLINE_DURATIONS];
    uint16_t flags;  /* enum record_flag */
    uint16_t weight; /* for the writer alone */
};

/* An open call or annotation. Frame 0 is a sentinel; the first later one without a record ends the
 * stack. */
struct profile_frame {
    uint64_t stack_pointer;
    uint64_t start_ticks; /* 0 when not timed */
    int64_t child_ticks;
    profile_ref record;
    profile_ref context;
};

/* A lock that the thread holds. */
struct profile_hold {
    uint64_t address;
    uint64_t start_ticks;
    profile_ref record; /* the call that took it */
    uint32_t weight;    /* the holds that it stands for; 0 inside another of the same lock */
};

struct profile_slow_call {
    uint64_t ticks; /* 0: unused */
    uint64_t start_ticks;
    profile_ref record, variant; /* variant is 0 for a plain success */
};

/* A finished call in the timeline. Events are written as calls end. */
struct profile_event {
    uint64_t start_ticks;
    profile_ref record; /* or one of its variants */
    uint32_t duration;  /* ticks; with EVENT_LONG set, the other bits times 2^EVENT_LONG_SHIFT */
};
#define EVENT_LONG 0x80000000U
enum { EVENT_LONG_SHIFT = 20 };

/* A piece of a thread's ring. Pieces are listed oldest allocation first and reused in that order.
 * The smallest first_number among them is how many events were overwritten. */
struct profile_events {
    profile_ref next;
    uint32_t capacity;
    uint64_t first_number;
    uint64_t count;
    struct profile_event events[];
};

enum thread_flag {
    THREAD_ENDED = 1 << 0,
    /* Holds calls of signal handlers that landed inside cprof; part of the thread with its tid. */
    THREAD_INTERRUPTS = 1 << 1,
    THREAD_HAS_IO = 1 << 2,
    THREAD_HAS_TOTALS = 1 << 3,    /* cpu_ns and the fields after it are known */
    THREAD_LACKS_HISTORY = 1 << 4, /* it outlived its first second, and there was no room */
};

/* A thread keeps its slowest working calls, then its slowest idle waits and annotations. */
enum { SLOW_WORK_CALLS = 10, SLOW_CALLS = 14 };

struct profile_thread {
    profile_ref next;
    int32_t tid;
    uint32_t index;  /* 0, 1, … in order of first call */
    uint32_t flags;  /* enum thread_flag */
    uint32_t merged; /* how many later short-lived threads also counted here */
    profile_ref records;
    char name[16];
    uint64_t start_ticks, end_ticks;
    uint64_t merged_ticks; /* the lifetimes of the threads before the last merged one */
    uint64_t start_paused_ns, end_paused_ns;  /* they differ by its time in pauses, outside calls */
    uint64_t io_read_bytes, io_written_bytes; /* the kernel's totals, which an exec carries over */
    uint64_t handle, joins;                   /* its pthread_t, and the last that it waited for */
    profile_ref frames;                       /* 0 once the thread is gone */
    uint32_t frame_capacity;
    profile_ref holds;
    uint32_t hold_count;
    profile_ref events;
    uint32_t cpu_wait_us; /* format 1's runnable_ns */
    struct profile_slow_call slowest[SLOW_CALLS];

    /* The kernel's totals from start_ticks to totals_ticks: for this program alone, without pauses,
     * and summed over merged threads. */
    uint64_t cpu_ns;
    uint64_t runnable_ns; /* waiting for a CPU, throttled time included */
    uint64_t major_faults;
    uint64_t totals_ticks;
    uint64_t earlier_cpu_ns; /* before start_ticks: loading this program, and earlier programs */
    profile_ref cpu_samples; /* with the section PROFILE_SECTION_CPU */
    uint32_t preempted_us[SLOW_WORK_CALLS]; /* how much of each of `slowest` was runnable */
    profile_ref given_name;   /* text: what the program's language calls it, in place of `name` */
    profile_ref histories[2]; /* of its calls and its CPU samples; see history.h */

    /* For the writers of a process with a seat. */
    profile_ref spare_frames, spare_holds;
    uint32_t hold_capacity;
    uint32_t tenancy;  /* the process's `merged`, when a thread last took this entry */
    uint32_t subjects; /* records with a file or lock */

    profile_ref light_calls; /* with the section PROFILE_SECTION_LIGHT */

    /* The thread's latest duration, if its histogram lacks it yet: the block's ref in the upper
     * half, and the index of the count in the lower. */
    uint64_t waiting;
};

/* Its data is one word: roughly how many bytes the samples and their frames have taken. */
#define PROFILE_SECTION_CPU "cpu"

enum cpu_frame_kind {
    CPU_FRAME_NATIVE,
    CPU_FRAME_OWN, /* cprof's code, and whatever that ran for itself; always innermost */
    CPU_FRAME_CUT, /* stands for callers that are not known; always outermost, and has no site */
};

/* A frame of a sampled stack, shared by all threads. A caller is older than its callees. As with a
 * return address, each of the two sites lies one byte past the code that it names. */
struct profile_cpu_frame {
    profile_ref caller;   /* 0 for the outermost */
    profile_ref site;     /* the instruction that was running, or the call */
    profile_ref function; /* a site: the function's start by the unwind table; 0 without one */
    uint32_t kind;        /* enum cpu_frame_kind */
};

/* One thread's samples with one stack, in one call or annotation. */
struct profile_cpu_samples {
    profile_ref thread; /* for the writer alone */
    profile_ref frame;  /* the innermost; 0 if there was no room for it */
    profile_ref record; /* the innermost open call or annotation, whose time includes this; or 0 */
    uint32_t interval;  /* 0: at any time in the run */
    profile_ref next;   /* in the thread's cpu_samples */
    uint32_t reserved;
    uint64_t count;
    uint64_t cpu_ns; /* each sample adds the thread's CPU time since the one before */
};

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

#define PROFILE_SIZES                                                                              \
    ((struct profile_sizes){sizeof(struct profile_header), sizeof(struct profile_process),         \
                            sizeof(struct profile_thread), sizeof(struct profile_launch)})

_Static_assert(offsetof(struct profile_header, sizes) == 208, "fields are added at the end");
_Static_assert(offsetof(struct profile_process, skips_io) == 80, "fields are added at the end");
_Static_assert(offsetof(struct profile_thread, slowest) == 136, "fields are added at the end");
_Static_assert(sizeof(struct profile_record) == 128, "two cache lines, the hot one first");
_Static_assert(sizeof(struct profile_frame) == 32, "the format is fixed");

#endif
