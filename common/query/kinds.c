#include "common/query/kinds.h"

#define LIST(...) ((const enum column_id[]){__VA_ARGS__, COLUMN_IDS})

const struct kind kinds[ROW_KINDS] = {
    [ROWS_CALLS] =
        {
            .noun = "calls",
            .has_history = true,
            .sort = COLUMN_TOTAL,
            .tree_sort = COLUMN_TOTAL,
            .compared = LIST(COLUMN_CALLS, COLUMN_ERRORS, COLUMN_BYTES, COLUMN_TOTAL, COLUMN_SELF,
                             COLUMN_MEAN, COLUMN_P50, COLUMN_P90, COLUMN_P99, COLUMN_MAX),
            .changes = LIST(COLUMN_CALLS, COLUMN_TOTAL, COLUMN_P50, COLUMN_P99, COLUMN_ERRORS,
                            COLUMN_BYTES),
            .watched = LIST(COLUMN_CALLS, COLUMN_TOTAL, COLUMN_SELF, COLUMN_P50, COLUMN_P99,
                            COLUMN_MAX, COLUMN_ERRORS, COLUMN_BYTES, COLUMN_NAME),
        },
    [ROWS_CPU] =
        {
            .option = "--cpu",
            .noun = "CPU samples",
            .has_history = true,
            .remedy = "the run was too short or had --cpu off, unless a gap says otherwise",
            .sort = COLUMN_SELF,
            .tree_sort = COLUMN_TOTAL,
            .compared = LIST(COLUMN_SELF, COLUMN_TOTAL),
            .changes = LIST(COLUMN_SELF, COLUMN_TOTAL),
            .watched = LIST(COLUMN_SELF, COLUMN_TOTAL, COLUMN_NAME),
        },
    [ROWS_HEAP] =
        {
            .option = "--heap",
            .noun = "heap blocks",
            .remedy = "'cprof run --heap' follows them",
            .sort = COLUMN_PEAK,
            .tree_sort = COLUMN_PEAK,
            .compared = LIST(COLUMN_PEAK, COLUMN_LIVE, COLUMN_BLOCKS, COLUMN_CALLS,
                             COLUMN_TEMPORARY, COLUMN_BYTES),
            .changes = LIST(COLUMN_PEAK, COLUMN_LIVE, COLUMN_CALLS, COLUMN_TEMPORARY),
            .watched = LIST(COLUMN_LIVE, COLUMN_BLOCKS, COLUMN_PEAK, COLUMN_CALLS, COLUMN_TEMPORARY,
                            COLUMN_BYTES, COLUMN_NAME),
        },
};

const struct kind kind_of_dated_calls = {
    .noun = "calls",
    .has_history = true,
    .sort = COLUMN_TOTAL,
    .tree_sort = COLUMN_TOTAL,
    .compared = LIST(COLUMN_CALLS, COLUMN_ERRORS, COLUMN_BYTES, COLUMN_TOTAL, COLUMN_SELF,
                     COLUMN_MEAN, COLUMN_MAX),
    .changes =
        LIST(COLUMN_CALLS, COLUMN_TOTAL, COLUMN_MEAN, COLUMN_MAX, COLUMN_ERRORS, COLUMN_BYTES),
};
