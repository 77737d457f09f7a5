/* A thread, with its open calls, timeline and CPU samples. Part of common/format/format.h. */
#ifndef CPROF_COMMON_FORMAT_LAYOUT_THREADS_H
#define CPROF_COMMON_FORMAT_LAYOUT_THREADS_H

#include "common/format/layout/header.h"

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

_Static_assert(offsetof(struct profile_thread, slowest) == 136, "fields are added at the end");
_Static_assert(sizeof(struct profile_frame) == 32, "the format is fixed");

#endif
