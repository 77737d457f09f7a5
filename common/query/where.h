/* --where: conditions on the keys of calls, and on the figures of the rows that they make. */
#ifndef CPROF_COMMON_QUERY_WHERE_H
#define CPROF_COMMON_QUERY_WHERE_H

#include "common/query/columns.h"

/* Keys of the JSON that are no columns. They continue enum column_id. */
enum { WHERE_SYMBOL = COLUMN_IDS, WHERE_IDLE, WHERE_KEYS };

enum relation { RELATION_MATCHES, RELATION_DIFFERS, RELATION_AT_LEAST, RELATION_BELOW };

struct condition {
    unsigned key; /* enum column_id, or one of those above */
    enum relation relation;
    /* To match or differ from. A key that is null matches "null" and "", and no other glob. A stack
     * or a path matches if one of its frames does. */
    const char *glob;
    uint64_t bound; /* for the other relations */
};

enum { MOST_CONDITIONS = 64 };

/* All of the conditions must hold. */
struct where {
    struct call_filter filter; /* first, so that a request leads back here */
    struct condition conditions[MOST_CONDITIONS];
    size_t count;
};

const char *where_key_name(unsigned key);

/* Adds a condition, and makes `where` the request's filter. False if there is no room. */
bool where_add(struct where *where, struct condition condition, struct report_request *request);

/* Whether the request has a condition on a key that one of these dimensions gives. */
bool where_asks_for(const struct report_request *request, unsigned dimensions);

/* The name of a figure that a condition needs and the request's rows lack, or NULL. */
const char *where_missing_figure(const struct report_request *request);

/* Whether the figures of a finished report's row meet the conditions. */
bool where_keeps_row(struct report *report, const struct row *row);

#endif
