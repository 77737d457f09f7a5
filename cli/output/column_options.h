/* Dimensions and columns as users name them in options. */
#ifndef CPROF_CLI_OUTPUT_COLUMN_OPTIONS_H
#define CPROF_CLI_OUTPUT_COLUMN_OPTIONS_H

#include "common/query/columns.h"

/* Parses the value of --by into enum dimension flags, which it adds to *by. False after printing an
 * error. */
bool columns_parse_dimensions(const char *list, unsigned *by);

/* Likewise for --per. */
bool columns_parse_roll_up(const char *list, struct report_request *request);

/* Finds a column by its name, its title or a word that people use for it. False after printing an
 * error. */
bool columns_parse_name(const char *name, enum column_id *id);

/* Likewise for a key of --where: see struct condition. */
bool columns_parse_key(const char *name, unsigned *key);

/* The word for the first of these dimensions. */
const char *columns_dimension_name(unsigned by);

#endif
