/* What tracing costs, for the estimate in a report and for CPROF_BUDGET.
 *
 * The unit is an eighth of profile_header.probe_ticks, which each run measures in a hot loop. The
 * figures are fitted to real programs, where a probe also misses caches and mispredicts. */
#ifndef CPROF_COMMON_FORMAT_COST_H
#define CPROF_COMMON_FORMAT_COST_H

#include "common/base/amounts.h"
#include "common/format/format.h"

/* Each holds one word, of nanoseconds that were measured because no price would fit. The first is
 * for the system calls that were made to name paths, by sampling, and for reading whose code a
 * module holds. The second is for the handler that takes CPU samples. */
#define PROFILE_SECTION_CHECKS "checks"
#define PROFILE_SECTION_SAMPLING "sampling"

enum {
    COST_PROBE = 8,
    COST_CLOCK = 6,     /* the part of a probe that an untimed call is spared */
    COST_UNHIDDEN = 2,  /* what it pays instead, as no clock reading hides its loads */
    COST_INLINE = 8,    /* a timed call of the allocator or on a free lock, or an annotation */
    COST_STUB = 12,     /* one that returns through a stub */
    COST_BLOCKING = 22, /* one that may enter the kernel, and see cost_of_cold() */
    COST_THROUGH = 5,   /* more, if library code made it */
    COST_PYTHON = 16,   /* more, if its site is a line of Python */
    COST_SLOW_END = 24, /* more, if its duration is of a kind that its record has not had */
    COST_SITE = 1200,   /* a new record: its names, its pages, and reading it for the table */
    COST_CHAIN = 1000,  /* more, if library code made the call: learning the frames on the way */
    COST_FILE = 600,    /* the same for one that differs from another in its file alone */
    COST_LIGHT = 24,    /* more for a call that is kept as a light one, or whose file has no name */
    COST_LIGHT_BYTE = 1, /* of light calls and their names: writing and reading it, and its page */
    COST_FAILURE = 400,  /* more, if calls on that file failed: the table keeps a row for it */
    COST_SAMPLE = 8000,  /* a CPU sample outside its handler: the signal, and naming its code */
    COST_THREAD = 7000,
    COST_THREAD_FILES = 20000, /* reading procfs for one that lives long enough */
    COST_FORK = 20000,
    COST_PROGRAM = 240000, /* at most: loading the library, joining the run and leaving it */
};

/* What a call costs beyond its price, by how long it took.
 *
 * One that never blocks takes longer than a probe only where it misses the caches. Alone, the
 * processor would have spent part of that wait on the code around it, which a reading of the clock
 * prevents. One that enters the kernel pushes more of the probe out of the caches, the longer it
 * stays there. */
enum {
    COST_STALL_MOST = 40, /* about one load from memory */
    COST_STALL_SHARE = 2,
    COST_COLD_MOST = 160,
    COST_COLD_SHARE = 32,
};

/* More for a call that never blocks, if its thread computes this long between its record's calls,
 * on average: by then the record, its histogram and its slot in the index have left the cache. */
enum { COST_EVICTED = 12, COST_EVICTED_AFTER_NS = 20000 };

static inline uint64_t cost_ticks(const struct profile_header *header, uint64_t cost)
{
    return cost * header->probe_ticks / COST_PROBE;
}

/* Of one timed call of a record, whose op has this class and these flags. */
static inline uint64_t cost_of_call(const struct profile_record *record, unsigned op_class,
                                    unsigned op_flags, bool is_in_python)
{
    uint64_t cost = op_flags & OP_NEVER_BLOCKS || op_class_is_annotation(op_class) ? COST_INLINE
                    : op_class == OP_FUNCTION                                      ? COST_STUB
                                                                                   : COST_BLOCKING;
    return cost + (is_in_python ? COST_PYTHON : site_is_key(record->key_site) ? COST_THROUGH : 0);
}

/* More for each call of a record that has been timed, whose op has this class and these flags. A
 * mean that is far above the shortest call may be due to preemption. */
static inline uint64_t cost_of_cold(const struct profile_header *header,
                                    const struct profile_record *record, unsigned op_class,
                                    unsigned op_flags)
{
    uint64_t calls = __atomic_load_n(&record->calls, __ATOMIC_RELAXED);
    uint64_t probe_ticks = __atomic_load_n(&header->probe_ticks, __ATOMIC_RELAXED);
    if (op_class != OP_CATALOG || op_flags & OP_NEVER_BLOCKS || !calls || !probe_ticks)
        return 0;
    uint64_t ticks = least_of(record->total_ticks / calls, 2 * record->min_ticks);
    return least_of(ticks / (COST_COLD_SHARE / COST_PROBE) / probe_ticks, COST_COLD_MOST);
}

/* Of an untimed one, where a timed one costs `timed`. An inner call has its operator's readings. */
static inline uint64_t cost_untimed(uint64_t timed, const struct profile_record *record)
{
    return timed - COST_CLOCK + (record->flags & RECORD_INNER ? 0 : COST_UNHIDDEN);
}

static inline bool cost_is_of_file(const struct profile_record *record, unsigned op_flags)
{
    return op_flags & OP_ON_FILE && record->subject;
}

/* Of making a record. */
static inline uint64_t cost_of_record(const struct profile_record *record, unsigned op_flags)
{
    return cost_is_of_file(record, op_flags)
               ? COST_FILE
               : COST_SITE + (site_is_key(record->key_site) ? COST_CHAIN : 0);
}

#endif
