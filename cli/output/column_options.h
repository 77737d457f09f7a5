/* Dimensions and columns as users name them in options. */
#ifndef CPROF_CLI_OUTPUT_COLUMN_OPTIONS_H
#define CPROF_CLI_OUTPUT_COLUMN_OPTIONS_H

#include "common/query/columns.h"

/* Parses the value of --by into enum dimension flags, which it adds to *by. False after printing an
 * error. */
bool columns_parse_dimensions(const char *list, unsigned *by);

/* Finds a column by its name or title. False after printing an error. */
bool columns_parse_name(const char *name, enum column_id *id);

#endif
