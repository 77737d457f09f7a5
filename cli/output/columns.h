/* A row's columns as data, for every format: the keys that its dimensions add, then its figures. */
#ifndef CPROF_CLI_OUTPUT_COLUMNS_H
#define CPROF_CLI_OUTPUT_COLUMNS_H

#include "common/query/report.h"

enum unit { UNIT_TEXT, UNIT_STACK, UNIT_ID, UNIT_COUNT, UNIT_BYTES, UNIT_NS, UNIT_FLAG };

enum column_id {
#define COLUMN(id, ...) COLUMN_##id,
#include "cli/output/columns.def"
    COLUMN_IDS
};

struct column {
    const char *name;  /* in JSON and CSV */
    const char *title; /* in the table; NULL leaves it out there */
    enum unit unit;
    unsigned by; /* it is present with any of these dimensions; 0 for always */
    bool is_key;
};

extern const struct column columns[COLUMN_IDS];

struct cell {
    bool is_null;
    const char *text; /* for UNIT_TEXT and UNIT_STACK; lasts as long as the report */
    uint64_t number;
};

bool column_is_present(const struct report *report, enum column_id id);
struct cell column_cell(struct report *report, const struct row *row, enum column_id id);

/* A cell of any unit as plain text, which lasts as long as the report; NULL for null. */
const char *column_text(struct report *report, const struct row *row, enum column_id id);

/* Parses the value of --by into enum dimension flags, which it adds to *by. False after printing an
 * error. */
bool columns_parse_dimensions(const char *list, unsigned *by);

/* Finds a column by its name or title. False after printing an error. */
bool columns_parse_name(const char *name, enum column_id *id);

/* Orders the report's rows: figures from the largest, keys from the smallest. */
void columns_sort(struct report *report, enum column_id id);

#endif
