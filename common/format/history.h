/* A thread's counts by interval of time. docs/history.md is the guide.
 *
 * A *source* is a record, a variant or an entry of CPU samples. As each second ends, what its
 * sources have gained goes into *cells*, and their *marks* move up. So a source's figures are those
 * of its cells, plus whatever it has beyond its mark, which is of the open second. A thread that
 * ends within its first second has no history, and needs none. */
#ifndef CPROF_COMMON_FORMAT_HISTORY_H
#define CPROF_COMMON_FORMAT_HISTORY_H

#include "common/format/format.h"

/* Its data is one word: how many bytes the cells of all threads have taken. */
#define PROFILE_SECTION_HISTORY "history"

#define HISTORY_SECOND_NS 1000000000UL

/* Indexes profile_thread.histories. */
enum history_kind { HISTORY_CALLS, HISTORY_CPU, HISTORY_KINDS };

/* Of calls that have ended, as in their record. CPU samples have a count, and nanoseconds in
 * `total`. */
struct history_figures {
    uint64_t count, total, child_ticks, amount;
    uint64_t max_ticks, max_start_ticks; /* the slowest call of the interval */
};

enum history_detail {
    DETAIL_SOURCE,
    DETAIL_FAMILY, /* the cell stands for several sources of its family, and names one of them */
    DETAIL_NONE,   /* for CPU samples of several families */
};

struct profile_history_cell {
    profile_ref source;
    profile_ref family; /* a record's node, or the site of a sample's innermost function */
    uint32_t second;    /* from the run's start; a multiple of the level's width */
    uint8_t level;      /* see history_width() */
    uint8_t detail;     /* enum history_detail */
    uint16_t outcome;   /* of a variant; part of the family */
    struct history_figures figures;
};

/* Oldest first. Cells with the same interval and source add up. */
struct profile_history_cells {
    uint32_t count, capacity;
    struct profile_history_cell cells[];
};

struct profile_history_mark {
    profile_ref source, next;
    profile_ref next_active; /* for the writer alone, as are the next two */
    uint16_t is_active, open_calls;
    struct history_figures figures; /* so far in cells; but the slowest call is the open second's */
};

enum { HISTORY_SILENCES = 3 };

struct profile_history {
    profile_ref cells, marks;
    uint32_t second;         /* the open one */
    uint32_t serial;         /* odd while a second is being closed */
    uint32_t is_stopped;     /* for want of room: what lies beyond the marks has no date */
    profile_ref spare_cells; /* for the writer alone */
    /* Of calls: the longest times that the thread spent between them, in no order. */
    struct profile_silence {
        uint64_t start_ticks, ticks;
    } silences[HISTORY_SILENCES];
};

enum { HISTORY_FINE_SECONDS = 600, HISTORY_NAMED_LEVELS = 6, HISTORY_LEVELS = 21 };

/* The seconds in an interval. Each level's intervals are whole ones of the level below. */
static inline uint32_t history_width(unsigned level)
{
    static const uint32_t widths[HISTORY_NAMED_LEVELS] = {1, 10, 60, 600, 3600, 86400};
    enum { DAY = HISTORY_NAMED_LEVELS - 1 };
    return level <= DAY ? widths[level] : widths[DAY] << (level < HISTORY_LEVELS ? level - DAY : 0);
}

/* How long ago an interval must have ended, to stand for the finer ones in it. */
static inline uint64_t history_least_age(unsigned level)
{
    static const uint32_t ages[HISTORY_NAMED_LEVELS] = {
        0, HISTORY_FINE_SECONDS, 1800, 3 * 3600, 86400, 7 * 86400};
    return level < HISTORY_NAMED_LEVELS ? ages[level] : 16UL * history_width(level);
}

/* The level at which `second` is kept when it is `now`. Each step of `haste` halves the ages: at
 * first only those past HISTORY_FINE_SECONDS. */
static inline unsigned history_level(uint32_t second, uint32_t now, unsigned haste)
{
    enum { GENTLE_HASTE = 4 };
    unsigned level = 1;
    for (; level < HISTORY_LEVELS; level++) {
        uint64_t width = history_width(level), end = second - second % width + width;
        uint64_t age = history_least_age(level) >> haste;
        uint64_t fine = HISTORY_FINE_SECONDS >> (haste > GENTLE_HASTE ? haste - GENTLE_HASTE : 0);
        if (end + (age > fine ? age : fine) > now)
            break;
    }
    return level - 1;
}

#endif
