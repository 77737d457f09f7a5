/* The keys of rows as texts, in the form in which they are matched between reports. */
#ifndef CPROF_COMMON_QUERY_COMPARE_MATCH_KEYS_H
#define CPROF_COMMON_QUERY_COMPARE_MATCH_KEYS_H

#include "common/query/columns.h"
#include "common/query/compare/temporary.h"

/* Across runs, rows are not told apart by what changes from one run or build to the next: ids,
 * hosts, line numbers, addresses, the names of binaries, temporary files and ports. */
enum matching { WITHIN_A_RUN, ACROSS_RUNS };

static inline bool matching_uses(enum matching matching, enum column_id id)
{
    return matching == WITHIN_A_RUN || !(columns[id].traits & VARIES_BY_RUN);
}

struct match_keys {
    struct column_list used; /* the keys that rows are matched by */
    enum matching matching;
    bool only_shown;      /* may be set after the start: equal texts need not be equal pointers */
    struct report *model; /* the first new run, whose names hold all texts */
    struct temporary_names temporary;
    /* Of the run in hand. */
    struct report *report;
    struct list renames;
    struct map known;
    const struct known_key *last[KEY_COLUMNS];
};

void match_keys_start(struct match_keys *keys, const struct runs sides[SIDES],
                      enum matching matching);

/* Before the rows of each run. */
void match_keys_begin_run(struct match_keys *keys, struct report *report);

/* Gives a text or NULL for each key that is used. Equal texts are equal pointers. */
void match_keys_find(struct match_keys *keys, const struct row *row, const char **texts);

#endif
