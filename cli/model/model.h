/* Profiles on disk, as one report with symbols. */
#ifndef CPROF_CLI_MODEL_MODEL_H
#define CPROF_CLI_MODEL_MODEL_H

#include "common/query/answer/choice.h"

struct model_request {
    /* Files and folders. None means the newest profile in the default folder. */
    char *const *paths;
    size_t path_count;
    struct report_request report; /* `many` is filled in */
    /* Optional: debug information to reuse, for a caller that loads again and again. */
    struct symbols *symbols;
    const struct row_choice *choice; /* NULL for all rows, longest total first */
    bool quiet;                      /* about damage, which an earlier load has told of */
};

/* Reads and merges, one profile at a time, and never blocks a writer. Returns NULL after printing
 * an error. With report->damaged the error is printed too, and the report holds what was intact:
 * show it, then fail. */
struct report *model_load(const struct model_request *request);

void model_free(struct report *report);

/* The path of the newest profile in the default folder, to be freed; NULL after printing an error.
 */
char *model_newest(void);

/* Whether some process still writes to this profile. */
bool model_is_live(const char *path);

/* The report for a profile that the caller has mapped, as `cprof run` does; `path` is "" without a
 * file. Set header->end_monotonic_ns first. Print it with first_screen_print(). */
struct report *model_load_mapped(const struct profile_header *header, size_t mapped_bytes,
                                 const char *path, const struct report_request *request);

#endif
