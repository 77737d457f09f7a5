/* One profile on its way into a report: what the parts of report_add() share. */
#ifndef CPROF_COMMON_QUERY_SCAN_H
#define CPROF_COMMON_QUERY_SCAN_H

#include "common/query/reader.h"
#include "common/query/report.h"

struct scan {
    struct report *report;
    struct reader *reader;
    struct names *names;
    struct pool *scratch;
    struct list processes; /* struct process, by rank, then oldest first */
    struct list lineages;  /* struct lineage, oldest first */
    const struct process *first;
    struct map decoded; /* what refs have turned out to be */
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

/* A profile_thread: most of a thread, or the part of it that its signal handlers recorded. */
struct lane {
    const struct profile_thread *entry;
    struct process *process;
    struct thread *thread;
    struct list records; /* struct profile_record, checked for bounds */
    struct list frames;  /* struct profile_frame: copies, outermost first */
    uint64_t traced_io_bytes;
};

/* A place in the call tree, with what its op says. */
struct node {
    const struct path *path;
    const char *library;
    uint32_t flags; /* enum op_flag */
    enum recursion recursion;
};

/* survey.c: finds the processes, lanes, records and frames, and how long each lived. */
void survey_profile(struct scan *scan);

/* lineage.c: gives each of the processes, which are oldest first, its lineage. */
void lineage_trace(struct scan *scan);

/* salvage.c: lists the records of a damaged profile that no list leads to any more. */
void salvage_records(struct scan *scan, struct list *records);

/* decode.c: refs as the report's objects. Each returns NULL for 0 and for damage. */
const char *decode_text(struct scan *scan, profile_ref ref);
const struct node *decode_node(struct scan *scan, profile_ref ref);
const struct node *decode_op(struct scan *scan, profile_ref ref); /* as if at the top */
struct place *decode_place(struct scan *scan, profile_ref ref, bool is_data);

/* Describes the calls of a record, or of its variant if that is not NULL. */
const struct node *decode_call(struct scan *scan, const struct lane *lane,
                               const struct profile_record *record,
                               const struct profile_record *variant, struct call *call);

/* tally.c: adds a lane's calls, or those that no record could take, to the report's tables. */
void tally_lane(struct scan *scan, struct lane *lane);
void tally_spills(struct scan *scan);

/* Whether a call that takes so long is a wait for something to do. */
bool call_is_idle(const struct call *call, uint64_t duration_ns);

/* Whether this is an MPI call that no other made. */
bool call_enters_mpi(const struct call *call);

/* slowest.c */
void slowest_add_lane(struct scan *scan, const struct lane *lane);
void slowest_add_frames(struct scan *scan, const struct process *process);

/* unfinished.c: open calls, the holders of the locks that they want, and cycles. */
void unfinished_add_process(struct scan *scan, struct process *process);

/* events.c */
void events_add_lane(struct scan *scan, const struct lane *lane);

/* gaps.c */
void gaps_sort(struct report *report); /* the gravest first */
const char *gaps_kind_name(uint32_t kind);
void gaps_add_untimed(struct scan *scan, const struct call *call, uint64_t calls);
void gaps_add_folded(struct scan *scan, const struct call *call, unsigned record_flags,
                     uint64_t calls);
void gaps_add_profile(struct scan *scan, const char *path);

/* ranks.c: each rank's time in and outside MPI. `last` says that the profile has no further process
 * of that rank. */
void ranks_add_process(struct scan *scan, const struct process *process, bool last);
void ranks_find_straggler(struct report *report);

/* pauses.c: a lane's time in pauses and outside calls; the report's paused time. */
uint64_t pauses_of_lane(struct scan *scan, const struct lane *lane, bool ended);
void pauses_add_profile(struct scan *scan);

/* findings.c */
void findings_draw(struct report *report);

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

static inline uint64_t record_self_ticks(const struct profile_record *record)
{
    int64_t self = (int64_t)(record->total_ticks - (uint64_t)record->child_ticks);
    return self > 0 ? (uint64_t)self : 0;
}

#endif
