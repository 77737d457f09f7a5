/* A pair of rows in words, for the tables of `diff` and `top`. */
#ifndef CPROF_CLI_OUTPUT_COMPARE_PAIR_TEXT_H
#define CPROF_CLI_OUTPUT_COMPARE_PAIR_TEXT_H

#include "common/query/compare/pairs.h"

/* A figure of one side, for people; after a ~ if it is an estimate. */
struct figure pair_figure_text(const struct pair *pair, enum side side, enum column_id id);

/* One key, if the row has it, without long template arguments. */
void pair_add_key(struct text *text, const struct pair *pair, enum column_id id);

/* The keys after the function's name, with `between` before each. */
void pair_add_keys(struct text *text, const struct pair *pair, const char *between);

/* The function and the keys; of a roll-up, the keys alone. */
void pair_add_label(struct text *text, const struct pair *pair, const char *between);
const char *pair_label_title(const struct report *report);

/* One of those that pair_add_keys() lists. */
void pair_add_listed_key(struct text *text, const struct pair *pair, enum column_id id,
                         const char *before);

#endif
