/* The first screen, as `cprof run` and `cprof attach` print it at their end. */
#ifndef CPROF_CLI_CMD_RUN_FINAL_TABLE_H
#define CPROF_CLI_CMD_RUN_FINAL_TABLE_H

#include "cli/model/model.h"
#include "common/store/store.h"

/* Writes to stdout. If that is a file to be emptied first, `table_path` names it. `ranks_word` is
 * as in struct summary_style. Either may be NULL. Returns the report, for model_free(). */
struct report *final_table_print(const struct store *store, bool has_file, const char *table_path,
                                 const char *ranks_word);

#endif
