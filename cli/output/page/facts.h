/* Facts: the finest parts that the engine makes its rows of. The page filters and sums them. */
#ifndef CPROF_CLI_OUTPUT_PAGE_FACTS_H
#define CPROF_CLI_OUTPUT_PAGE_FACTS_H

#include "cli/output/export/export.h"
#include "common/query/columns.h"

/* A call that encloses another, or a function further out on a sampled stack. It holds only the
 * keys that differ from those of the one inside it, so that facts share their scopes. */
struct scope {
    const struct scope *outer;
    uint64_t changes; /* a bit for each such key's column */
    struct row_key key;
    size_t number; /* from 1 */
};

struct fact_thread {
    uint64_t serial, number; /* the second counts from 1 */
    uint64_t cpu_ns, start_ns;
    bool lost_events;
};

struct fact {
    const struct scope *scope;        /* may be NULL */
    const struct fact_thread *thread; /* NULL unless the facts are split by thread */
    uint32_t recursion, in_call;      /* as in struct call */
    struct row row;                   /* its key ends the fact's; its total leaves nothing out */
    size_t number;                    /* from 1 */
    uint64_t wall_ns;                 /* its part of its threads' lives: see wall.h */
};

struct facts {
    struct row_taker taker;
    struct pool *pool; /* the report's */
    struct report *report;
    unsigned by;
    size_t limit; /* if not 0: past so many, no more are taken */
    struct map all, scopes, threads;
    /* Whether each scope of a fact has its total too, as on a sampled stack. If not, the scopes are
     * calls that have facts of their own. */
    bool shares_total;
    struct {
        struct fact fact;
        struct list keys; /* struct row_key, innermost first; reused beyond `depth` */
        size_t depth;
    } next;
};

/* Every dimension that facts of this kind can be split by, but for time. */
unsigned facts_dimensions(enum row_kind kind);

/* Reads the job's rows of one kind, with the overview. False after printing an error. */
bool facts_load(struct facts *facts, const struct export_job *job, enum row_kind kind);

/* Finds or adds the fact for calls like this one. `by` must be set. */
struct fact *facts_find(struct facts *facts, struct names *names, const struct call *call);

static inline bool facts_overflowed(const struct facts *facts)
{
    return facts->limit && facts->all.entries.count > facts->limit;
}

#endif
