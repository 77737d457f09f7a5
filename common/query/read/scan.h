/* One profile on its way into a report: what the modules of this folder share. */
#ifndef CPROF_COMMON_QUERY_READ_SCAN_H
#define CPROF_COMMON_QUERY_READ_SCAN_H

#include "common/base/recycler.h"
#include "common/query/report.h"
#include "common/store/reader.h"

enum { SCAN_RECENT_BITS = 9 };

struct scan {
    struct report *report;
    struct reader *reader;
    struct names *names;
    struct pool *scratch;
    struct list processes;     /* struct process, by rank, then oldest first */
    struct list lineages;      /* struct lineage, oldest first */
    struct list sections;      /* struct profile_section */
    struct list found_records; /* for processes.c */
    const struct process *first;
    struct scan *next_annex; /* as in the reader */
    uint64_t elapsed_ns;
    struct period span, intervals; /* what the request asks for, and that in whole intervals */
    struct map decoded;            /* what refs have turned out to be */
    struct decoded *recent[1 << SCAN_RECENT_BITS]; /* a shortcut into that */
    struct map lent_nodes;                         /* for decoded/nodes.c */
    struct list alike;                             /* for alike/alike.c, */
    size_t alike_in_use;                           /* as is this */
    struct map eventful_subjects;                  /* for alike/quiet_locks.c, */
    bool knows_eventful_subjects;                  /* as is this */
    struct recycler history_copy;                  /* for history/pieces.c */
    struct map heaps;                              /* for heap/owners.c */
    struct map code_frames;                        /* for cpu/code.c, */
    struct stack *code_stack;                      /* as is this room for one stack */
    struct light_sums *light_sums;                 /* for light/sums.c */
    struct overhead_sums {                         /* for cost/overhead.c */
        uint64_t cost, samples;
        uint64_t stall_ticks;                /* added to the program's own code */
        uint64_t cpu_ns, sampled_ns, own_ns; /* each is part of the one before */
    } overhead;
};

/* One process of the kernel's, through all the programs that it ran, traced or not. */
struct lineage {
    profile_ref id;       /* that of the first entry or launch to name it: unique in the profile */
    uint32_t namesakes;   /* how many earlier traced processes had its pid */
    struct process *last; /* its latest traced program, or NULL */
    const struct profile_launch *launch; /* of a later program that has not joined, or NULL */
    const struct profile_fate *killed, *reaped; /* may be NULL */
    uint64_t seen_ticks;                        /* it existed by then */
    uint64_t recorded_ns, paused_ns;
    bool is_first; /* the run's first process */
    /* The same process in other parts of the profile, before and after a change of user. */
    struct lineage *earlier, *later;
    struct scan *part;
    uint64_t main_io_bytes; /* its main thread's, whether traced or already in a gap */
    uint64_t main_cpu_ns; /* what its main thread had used by the end of the programs read so far */
};

/* One program in one process. Moments here are nanoseconds since the profile's start. */
struct process {
    const struct profile_process *entry;
    profile_ref ref;
    struct lineage *lineage;
    const struct process *successor; /* the next traced program in its process, or NULL */
    int32_t rank;
    enum life life;
    uint64_t start_ns, end_ns;
    uint64_t paused_ns;
    bool end_is_guess;
    struct list lanes;     /* struct lane, oldest first */
    struct map first_uses; /* of its locks */
    bool knows_first_uses;
    uint64_t mpi_ns;
    bool in_mpi; /* at its end */
};

static inline bool process_is_replaced(const struct process *process)
{
    return process->successor || process->entry->state == PROCESS_REPLACED;
}

/* A profile_thread: most of a thread, or the part of it that its signal handlers recorded. */
struct lane {
    const struct profile_thread *entry;
    profile_ref ref; /* 0 for a lane that stands for salvaged records */
    struct process *process;
    struct thread *thread;
    struct list records;      /* struct profile_record, checked for bounds */
    struct list light_blocks; /* struct light_block */
    struct list frames;       /* struct profile_frame: copies, outermost first */
    uint64_t traced_io_bytes;
};

/* A place in the call tree, with what its op says. */
struct node {
    const struct path *path;
    const char *library;
    uint32_t flags; /* enum op_flag */
    enum recursion recursion;
};

/* The profile's section of this name, or NULL. Its data is unchecked: use reader_span(). */
static inline const struct profile_section *scan_section(const struct scan *scan, const char *name)
{
    LIST_EACH (const struct profile_section, section, &scan->sections) {
        if (!strncmp(section->name, name, sizeof section->name))
            return section;
    }
    return NULL;
}

static inline profile_ref scan_ref(const struct scan *scan, const void *object)
{
    return (profile_ref)(((const char *)object - (const char *)scan->reader->bytes) /
                         PROFILE_REF_UNIT);
}

/* A reading of the profile's clock, as nanoseconds since 1970. */
static inline uint64_t scan_date(const struct scan *scan, uint64_t ticks)
{
    return scan->reader->header->start_realtime_ns + reader_moment(scan->reader, ticks);
}

typedef void part_visitor(void *context, const struct profile_record *record,
                          const struct profile_record *part);

/* Gives each of a lane's records, and then its variants, as a part of that record. It marks none as
 * visited, which is left to the reader of calls. A damaged list may give a part again. */
static inline void scan_parts(const struct scan *scan, const struct lane *lane, part_visitor *visit,
                              void *context)
{
    struct reader *reader = scan->reader;
    size_t left = reader->size / sizeof(struct profile_record);
    LIST_EACH (const struct profile_record, record, &lane->records) {
        reader_step(reader);
        visit(context, record, record);
        const struct profile_record *variant;
        profile_ref ref = reader_follow(&record->variants), mark = 0;
        for (size_t n = 1; left && (variant = READER_AT(reader, struct profile_record, ref));
             n++, left--) {
            visit(context, record, variant);
            /* The mark moves at each power of two, so a loop soon comes back to it. */
            mark = n & (n - 1) ? mark : ref;
            ref = variant->next == mark ? 0 : variant->next;
        }
    }
}

static inline uint64_t record_self_ticks(const struct profile_record *record)
{
    int64_t self = (int64_t)(record->total_ticks - (uint64_t)record->child_ticks);
    return self > 0 ? (uint64_t)self : 0;
}

#endif
