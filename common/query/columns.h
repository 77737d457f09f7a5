/* A row's columns as data, for every format: the keys of dimensions.def, then columns.def. */
#ifndef CPROF_COMMON_QUERY_COLUMNS_H
#define CPROF_COMMON_QUERY_COLUMNS_H

#include "common/query/report.h"

enum unit { UNIT_TEXT, UNIT_STACK, UNIT_ID, UNIT_COUNT, UNIT_BYTES, UNIT_NS, UNIT_FLAG };

static inline bool unit_is_text(enum unit unit)
{
    return unit == UNIT_TEXT || unit == UNIT_STACK;
}

enum column_id {
#define KEY(id, ...) COLUMN_##id,
#include "common/query/dimensions.def"
#define FIGURE(id, ...) COLUMN_##id,
#define FACT FIGURE
#include "common/query/columns.def"
    COLUMN_IDS
};

/* The keys come first, so this many ids can index an array of them. */
enum {
#define KEY(id, ...) KEY_INDEX_##id,
#include "common/query/dimensions.def"
    KEY_COLUMNS
};

/* A table's parts from left to right: figures, then names, which vary in width. */
enum slot {
    SLOT_WHEN,
    SLOT_CALLS,
    SLOT_TIMES,
    SLOT_AMOUNTS,
    SLOT_WHO,
    SLOT_NAME,
    SLOT_WHAT,
    SLOT_NONE
};

enum column_trait {
    IS_KEY = 1 << 0,        /* tells rows apart; set for all of dimensions.def */
    IS_SUBJECT = 1 << 1,    /* only some calls have one, and who asks for it wants those */
    VARIES_BY_RUN = 1 << 2, /* so rows of different runs are matched without it */
    HAS_ADDRESSES = 1 << 3, /* which are left out when such rows are matched */
    IS_PERCENTILE = 1 << 4,
    IS_LEVEL = 1 << 6,    /* says how things stand, and so has no rate */
    IS_OPTIONAL = 1 << 8, /* most runs have none, and then a table leaves it out */
    OVER_RANKS = 1 << 5,  /* present where a row merges several ranks */
};

enum column_kinds {
    OF_CALLS = 1 << ROWS_CALLS,
    OF_CPU = 1 << ROWS_CPU,
    OF_HEAP = 1 << ROWS_HEAP,
    OF_ALL = (1 << ROW_KINDS) - 1
};

struct column {
    const char *name;  /* in JSON and CSV */
    const char *title; /* in a table; NULL with SLOT_NONE */
    enum unit unit;
    unsigned by; /* it is present with any of these dimensions; 0 for always */
    enum slot slot;
    int frame;       /* see dimensions.def */
    unsigned traits; /* enum column_trait */
    unsigned of;     /* enum column_kinds: the kinds of rows that have it */
};

extern const struct column columns[COLUMN_IDS];

static inline bool column_is_of(enum column_id id, enum row_kind kind)
{
    return columns[id].of >> kind & 1;
}

/* Whether the request's rows lack a column because the history keeps no histograms. */
static inline bool column_is_beyond_history(const struct report_request *request, enum column_id id)
{
    return request_uses_history(request) &&
           (columns[id].traits & IS_PERCENTILE || id == COLUMN_MIN);
}

static inline bool column_is_typical_time(enum column_id id)
{
    return id == COLUMN_MEAN || (columns[id].unit == UNIT_NS && columns[id].traits & IS_PERCENTILE);
}

/* Such a time is null for the calls beneath an operator, which are not timed by design. The 0 of
 * other untimed calls, or the mean of a few made directly, would pass for theirs. */
static inline bool column_is_unmeasured(const struct counts *counts, enum column_id id)
{
    return counts->has_inner && column_is_typical_time(id) && !counts_have_typical_times(counts);
}

struct cell {
    bool is_null;
    const char *text; /* for a unit that is text; lasts as long as the report */
    uint64_t number;
};

/* Whether each row stands for whole threads, and so has their CPU time as COLUMN_CPU. */
static inline bool columns_have_cpu(const struct report_request *request)
{
    return request->kind == ROWS_CALLS && request->rolls_up && !request->span &&
           !(request->by & ~(BY_PROCESS | BY_PROGRAM | BY_THREAD | BY_RANK));
}

bool column_is_present(const struct report *report, enum column_id id);

struct column_list {
    enum column_id ids[COLUMN_IDS];
    size_t count;
};

/* Those that are present, in the order of JSON and CSV. */
struct column_list columns_present(const struct report *report);

struct cell column_cell(struct report *report, const struct row *row, enum column_id id);

/* The number in a column that is no key. */
uint64_t column_figure(const struct row *row, enum column_id id);

/* A cell of any unit as plain text, which lasts as long as the report; NULL for null. */
const char *column_text(struct report *report, const struct row *row, enum column_id id);

/* Declares `frame` for each source frame of a stack, innermost first. `break` leaves only the
 * present place. */
#define STACK_EACH_FRAME(frame, names, stack)                                                      \
    for (size_t frame##_at = 0; frame##_at < (stack)->depth; frame##_at++)                         \
        for (const struct source_frame *frame =                                                    \
                 names_resolve(names, (stack)->places[frame##_at])->frames;                        \
             frame; frame = frame->outer)

/* "save (io.c:12) < main (app.c:40)", or "save < main". */
const char *column_stack_text(struct names *names, const struct stack *stack, bool with_lines);

/* Whether the request asks for keys with IS_SUBJECT, and the row has none of them. */
bool columns_lack_subject(const struct report *report, const struct row *row);

#endif
