/* What tracing costs, for the estimate in a report and for CPROF_BUDGET.
 *
 * The unit is an eighth of profile_header.probe_ticks, which each run measures in a hot loop. The
 * figures are fitted to real programs, where a probe also misses caches and mispredicts. */
#ifndef CPROF_COMMON_FORMAT_COST_H
#define CPROF_COMMON_FORMAT_COST_H

#include "common/format/format.h"

/* Holds one word: the nanoseconds, by sampling, of the system calls that were made to name paths.
 */
#define PROFILE_SECTION_CHECKS "checks"

enum {
    COST_PROBE = 8,
    COST_CLOCK = 6,     /* the part of a probe that an untimed call is spared */
    COST_UNHIDDEN = 2,  /* what it pays instead, as no clock reading hides its loads */
    COST_INLINE = 8,    /* a timed call of the allocator or on a free lock, or an annotation */
    COST_STUB = 12,     /* one that returns through a stub */
    COST_BLOCKING = 40, /* one that may enter the kernel */
    COST_THROUGH = 5,   /* more, if library code made it */
    COST_PYTHON = 16,   /* more, if its site is a line of Python */
    COST_SLOW_END = 24, /* more, if its duration is of a kind that its record has not had */
    COST_SITE = 1400,   /* a new record: its names, its pages, and reading it for the table */
    COST_CHAIN = 1000,  /* more, if library code made the call: learning the frames on the way */
    COST_FILE = 600,    /* the same for one that differs from another in its file alone */
    COST_LIGHT = 24,    /* more for a call that is kept as a light one, or whose file has no name */
    COST_LIGHT_BYTE = 1, /* of light calls and their names: writing and reading it, and its page */
    COST_FAILURE = 400,  /* more, if calls on that file failed: the table keeps a row for it */
    COST_SAMPLE = 16000, /* a CPU sample: the signal, the kernel's totals and the walk */
    COST_THREAD = 1500,
    COST_FORK = 20000,
    COST_PROGRAM = 240000, /* at most: loading the library, joining the run and leaving it */
};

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
