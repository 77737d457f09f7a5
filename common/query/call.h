/* Calls, and the threads that make them: what every dimension is a fact about. */
#ifndef CPROF_COMMON_QUERY_CALL_H
#define CPROF_COMMON_QUERY_CALL_H

#include "common/query/names.h"

enum life {
    LIFE_RUNNING,
    LIFE_EXITED,
    LIFE_KILLED,
    LIFE_ENDED, /* it may have been killed, or have exited by a system call of its own */
};

/* Calls of @memory that no other of them made. */
struct allocator_use {
    uint64_t calls, bytes;
};

struct thread {
    const char *name, *program, *host;
    const char *title, *command; /* of its process; may be NULL */
    int32_t pid, tid, rank;
    uint32_t namesakes; /* how many earlier processes in its profile had the same pid */
    uint32_t index;
    uint64_t count;                 /* above 1 if it stands for many short threads */
    uint64_t replaced_count;        /* those of them that live on in another program */
    uint64_t start_ns, lifetime_ns; /* the life leaves out the pauses */
    uint64_t paused_ns;
    uint64_t calls, work_ns, idle_ns; /* self times in functions, open calls included */
    uint64_t annotated_ns;            /* and in annotations */
    struct allocator_use allocator;
    /* By the kernel's count. Without `has_totals`, at most runnable_ns is known. */
    uint64_t cpu_ns, runnable_ns, major_faults;
    uint64_t loading_ns; /* the part of its life and of cpu_ns that came before cprof was loaded */
    uint64_t throttled_ns; /* the part of runnable_ns that a cgroup's limit explains */
    bool has_totals;
    bool is_crowd;  /* it stands for threads of several processes, and its ids are the latest's */
    bool is_forked; /* its process is a copy of another, and runs no program of its own */
    enum life life;
    bool end_is_guess;     /* it ended at a moment that nobody saw, so it lived at least so long */
    bool replaced;         /* it lives on in the program that an exec started */
    bool lost_events;      /* its oldest were overwritten; known before the others are sent */
    uint64_t kept_from_ns; /* the end of its oldest event, whether or not a filter wants it */
    uint64_t serial;       /* distinct within the report */
    struct thread_group *group;
    void *user; /* for the caller */
};

/* One thread, or in a crowded run the like threads of a program: a section of the first screen. */
struct thread_group {
    const char *program, *name; /* "main" for a process's first thread */
    int32_t pid, tid;           /* 0 in a crowded run */
    uint64_t namesakes;         /* likewise */
    uint64_t threads, lifetime_ns, calls, work_ns, idle_ns, annotated_ns;
    struct allocator_use allocator;
    uint64_t cpu_ns, runnable_ns, throttled_ns, major_faults;
    bool has_totals;   /* of any of them */
    uint64_t replaced; /* counted as threads only if there are no others */
    int32_t first_pid, first_tid;
    bool end_is_guess;           /* of any of them */
    struct list rows;            /* its part of report.overview, longest first */
    struct list code;            /* struct code_use */
    struct breakdown *breakdown; /* NULL only without memory */
};

static inline uint64_t thread_group_busy_ns(const struct thread_group *group)
{
    return group->lifetime_ns > group->idle_ns ? group->lifetime_ns - group->idle_ns : 0;
}

/* Its working time, less what it slept through outside traced calls. */
static inline uint64_t thread_group_active_ns(const struct thread_group *group)
{
    uint64_t busy_ns = thread_group_busy_ns(group);
    uint64_t seen_ns = group->cpu_ns + group->runnable_ns + group->work_ns + group->annotated_ns;
    return group->has_totals && seen_ns < busy_ns ? seen_ns : busy_ns;
}

/* Who made a call, from where and on what. */
struct call {
    struct thread *thread;
    const struct function *function;
    const struct path *path;
    const char *library;       /* that defines the function; may be NULL */
    struct place *site;        /* may be NULL; see names_resolve() */
    const struct stack *stack; /* may be NULL; likewise */
    const char *file;          /* may be NULL */
    struct lock *lock;         /* may be NULL; see names_lock() */
    uint64_t time_ns, span_ns; /* its interval, from the run's start; both 0 if it has none */
    enum recursion recursion;
    uint16_t error;
    bool idle;
    bool on_fifo; /* see RECORD_ON_FIFO */
    bool in_call; /* sampled code that ran inside a traced call or an annotation */
    void *user;   /* for the receiver of events */
};

/* Whether a call that takes so long is a wait for something to do. */
bool call_is_idle(const struct call *call, uint64_t duration_ns);

/* Whether this is an MPI call that no other made. */
bool call_enters_mpi(const struct call *call);

#endif
