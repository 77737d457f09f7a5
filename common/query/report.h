/* Everything that can be said about one or more profiles. A report copies what it needs, so each
 * profile may be closed once it is added. Async-signal-safe, given such pools.
 *
 * Durations are nanoseconds. Moments (start_ns, …) are nanoseconds since 1970, so that profiles
 * from several machines line up as well as their clocks do. */
#ifndef CPROF_COMMON_QUERY_REPORT_H
#define CPROF_COMMON_QUERY_REPORT_H

#include "common/query/table.h"
#include "common/query/time/span.h"

struct slow_call {
    uint64_t duration_ns, start_ns;
    struct call call;
    struct thread thread; /* call.thread points here */
    uint64_t runnable_ns; /* the part of it that is known to have been a wait for a CPU */
};

/* A call or annotation that a running or killed thread is inside. */
struct open_call {
    struct call call;
    uint64_t start_ns, duration_ns; /* 0 if it is not timed */
    bool at_least;                  /* the moment of the kill is unknown */
    bool innermost, deadlocked;
    uint32_t depth;
    const struct thread *holder; /* of the lock that it waits for, or the one that it joins */
    struct place *holder_site;   /* where the holder took it; may be NULL */
};

struct deadlock {
    struct list calls; /* struct open_call: each waits for the next one's thread */
};

#define GAP_NAME_DAMAGED "damaged-profile"
#define GAP_NAME_OTHER_JOB "other-job"

struct gap {
    const char *kind, *subject;
    const char *detail; /* the cause or the remedy; may be NULL */
    uint64_t count;
    /* Gaps of one kind that have the same `cause` can share a line, where each is its `mention`. */
    const char *cause, *mention;
};

struct finding {
    const char *kind; /* from the table in findings/findings.c */
    const char *text; /* one sentence, with its evidence */
    uint64_t weight;
    const char *options; /* for the `cprof report` that shows more, as shell words */
};

struct slow_frame {
    uint64_t duration_ns, start_ns, number;
    int32_t pid;
    size_t part_count;
    struct frame_part {
        const struct path *path;
        int32_t tid;
        uint64_t calls, self_ns;
    } parts[SLOW_FRAME_PARTS];
};

struct rank_time {
    int64_t rank;
    const char *host;
    uint64_t elapsed_ns, mpi_ns;
    uint64_t earlier_ns;       /* the part of elapsed_ns that earlier profiles gave */
    bool end_is_guess, in_mpi; /* of any of its processes */
};

/* The time that a rank spent outside MPI. */
static inline uint64_t rank_own_ns(const struct rank_time *rank)
{
    return rank->elapsed_ns > rank->mpi_ns ? rank->elapsed_ns - rank->mpi_ns : 0;
}

/* A finished call in the timeline. `call` is the same object for all events of one thread, place in
 * the tree, site, subject and result. It lasts until the next profile, as does its thread unless
 * WANT_THREADS is given. */
typedef void report_on_event(void *context, struct names *names, struct call *call,
                             uint64_t start_ns, uint64_t duration_ns);

enum report_want {
    WANT_ROWS = 1 << 0,     /* report.table */
    WANT_OVERVIEW = 1 << 1, /* groups, findings and the tables after `table` */
    WANT_THREADS = 1 << 2,  /* report.threads, which grows with the number of profiles */
    WANT_SLOWEST = 1 << 3,
    WANT_RETURNED_ONLY = 1 << 4, /* rows leave out the time of calls that are still open */
    WANT_SITES = 1 << 5, /* with WANT_OVERVIEW: report.site_calls, and in names.places the sites
                            worth storing */
    WANT_ROUGH_BINS = 1 << 8, /* rows from the history get a mean and a maximum as their bins */
};

/* What the rows of report.table are; see kinds.h. The other tables always hold calls. */
enum row_kind {
    ROWS_CALLS, /* and annotations */
    ROWS_CPU,   /* sampled functions, each as a call made by the one before it on the stack */
    ROWS_HEAP,  /* blocks, each under the call that allocated it */
    ROW_KINDS,
};

struct report;

/* --where, which only the command has: see where.h. */
struct call_filter {
    /* Conditions on the dimensions in `ignored` count as met. */
    bool (*keeps)(struct report *report, const struct call *call, unsigned ignored);
    unsigned by; /* enum dimension: those whose keys it looks at */
};

/* Takes what would have been added to report.table, for a caller that groups it later. */
struct row_taker {
    void (*take)(struct row_taker *taker, struct report *report, const struct call *call,
                 const struct counts *counts, const struct bin *bins, size_t bin_count);
    bool has_given_up; /* set by the taker: the report is of no use, and need not be read on */
};

struct report_request {
    unsigned want;    /* enum report_want */
    unsigned by;      /* enum dimension */
    const char *only; /* a pattern list for rows, slowest calls and events; NULL for all */
    const char *skip; /* likewise for those to leave out; may be NULL */
    const struct call_filter *filter; /* likewise; may be NULL */
    bool rolls_up;                    /* report.table has all functions together: see rows.h */
    bool many;                        /* more than one profile will be added */
    /* Optional. Events come thread by thread, each thread's in the order in which they ended. */
    report_on_event *on_event;
    void *event_context;
    enum row_kind kind;
    const struct span_choice *span; /* for rows, slowest calls and events; NULL for the whole run */
    struct row_taker *taker;        /* may be NULL */
};

/* Whether report.table is made from the history, and not from the totals. */
static inline bool request_uses_history(const struct report_request *request)
{
    return request->span || request->by & BY_TIME;
}

enum { BY_FILE_NAMES = BY_FILE | BY_FOLDER };

/* Whether report.table is split or filtered by the names of files. */
static inline bool request_goes_by_files(const struct report_request *request)
{
    return (request->by | (request->filter ? request->filter->by : 0)) & BY_FILE_NAMES;
}

enum { REPORT_SLOWEST = 10, REPORT_FINDINGS = 5 };

/* How often a function was called from one place, which has not been named yet. */
struct site_calls {
    const struct function *function;
    struct place *site;
    uint64_t calls;
};

/* Likewise from all places of one name, in the rows that a question asks for. */
struct named_site_calls {
    const struct function *function;
    const char *site; /* NULL for all names */
    uint64_t calls;
};

/* A sum of calls on files, in which nothing is counted twice. */
struct file_use {
    uint64_t calls, self_ns, bytes;
};

struct report {
    struct report_request request;
    struct pool *pool;
    struct names names;

    struct table table;          /* by request.by; read it with table_row() or TABLE_EACH */
    struct table overview;       /* by group */
    struct table evidence;       /* by group, file, lock and error */
    struct table subjects;       /* by group, file and lock */
    struct table functions;      /* by nothing; only frames have histograms */
    struct map site_calls;       /* struct site_calls, with WANT_SITES */
    struct map named_site_calls; /* see answer/choice.h */
    struct map groups;           /* struct thread_group, busiest first */
    struct list threads;         /* struct thread */
    struct list slowest;         /* struct slow_call: working calls, slowest first */
    struct list slow_waits;      /* likewise for idle waits and annotations */
    struct list unfinished;      /* struct open_call, by thread, outermost first */
    struct list deadlocks;       /* struct deadlock */
    struct list findings;        /* struct finding, weightiest first */
    struct list slow_frames;
    struct list stalls; /* struct slow_call, for the findings */
    struct holdings holdings;
    struct map code_frames, code_functions, stand_ins; /* for read/cpu/code.c */
    struct map key_texts;                              /* for columns.c */
    struct map verdicts;                               /* for request.filter */
    struct map code_uses, worker_pools, beneath;       /* for the modules of overview/ */
    struct map gaps;                                   /* struct gap */
    struct map ranks;                                  /* struct rank_time, ascending */
    const struct rank_time *straggler; /* the rank that the others wait for, or NULL */

    const char *program, *host, *job, *path; /* of the first profile; path is "" without a file */
    const char *source; /* the profiles as shell words, if `path` does not name them all */
    const char *cgroup; /* one that was throttled, or NULL */
    int32_t pid, exit_status;
    int32_t rank, rank_count; /* -1 and 0 outside a job */
    bool was_left;            /* by an attachment: the run is over, and the process is not */
    enum life life;           /* running if any writer lives, else that of the first process */
    enum profile_timing timing;
    uint64_t profiles, process_count, thread_count, calls, events;
    uint64_t last_serial;
    uint64_t start_ns, elapsed_ns;   /* the earliest start and the longest run */
    uint64_t recorded_ns, paused_ns; /* of the process that recorded for longest */
    uint64_t busy_ns;                /* the lifetimes of all threads, less their idle waits */
    uint64_t cpu_ns, samples;        /* of all threads; the first is known only with `has_totals` */
    uint64_t cpu_wait_ns; /* how long threads were runnable but not running, where known */
    uint64_t overhead_ns; /* the CPU time that tracing added, estimated */
    uint64_t budget;      /* of BUDGET_WHOLE; 0 for none */
    /* The longest that any profile has of request.span, in whole intervals and from its start; and
     * what all threads did there, if the history was read. */
    struct period span;
    uint64_t span_calls, span_cpu_ns;
    bool span_lacks_cpu;
    /* If the request goes by files: the calls that it otherwise asks for, on paths and on
     * FOLDED_FILES. */
    struct file_use on_paths, on_folded_files;
    date_writer *write_date; /* NULL for UTC */
    bool has_totals;
    bool end_is_guess;       /* it ended at a moment that nobody saw */
    bool estimated;          /* some row is */
    bool has_partial_counts; /* some function is_partial */
    /* What else a budget may have left out of report.table. */
    struct left_out {
        bool has_functions; /* some that the request asks for are partial, */
        uint32_t op_flags;  /* and have these among them */
        bool has_names;     /* a file had to earn its name, and lacks the calls until then */
        bool is_shown;      /* a row is marked for either */
    } left_out;
    bool damaged; /* a gap says how */
};

/* The CPU time that the rows are a part of. */
static inline uint64_t report_cpu_ns(const struct report *report)
{
    return report->request.span ? report->span_cpu_ns : report->cpu_ns;
}

void report_start(struct report *report, struct pool *pool, const struct report_request *request);

/* Adds a gap, or `count` to one with the same kind and subject. Copies the strings.
 * Returns the gap, or NULL without memory. */
struct gap *report_gap(struct report *report, const char *kind, const char *subject,
                       const char *detail, uint64_t count);

#endif
