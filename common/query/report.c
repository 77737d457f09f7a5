#include "common/query/report.h"

/* Keeps the evidence from growing with the number of profiles. */
enum { MERGED_EVIDENCE_ROWS = 8192 };

void report_start(struct report *report, struct pool *pool, const struct report_request *request)
{
    *report = (struct report){
        .request = *request,
        .pool = pool,
        .names = {.pool = pool},
        .table = {.by = request->by,
                  .rolls_up = request->rolls_up,
                  .ranks = true,
                  .histograms = true},
        .overview = {.by = BY_GROUP, .histograms = true},
        .functions = {.ranks = true, .histograms = true},
        .subjects = {.by = BY_GROUP | BY_FILE | BY_LOCK},
        .evidence = {.by = BY_GROUP | BY_FILE | BY_LOCK | BY_ERROR,
                     .limit = request->many ? MERGED_EVIDENCE_ROWS : 0},
        .rank = -1,
    };
    if (request->kind == ROWS_CPU && !request->rolls_up)
        report->table.by = report->request.by |= BY_CODE;
    if (request->kind == ROWS_HEAP && !request->rolls_up && !holdings_are_a_tree(request->by))
        report->table.by = report->request.by |= BY_SITE;
}

struct gap *report_gap(struct report *report, const char *kind, const char *subject,
                       const char *detail, uint64_t count)
{
    struct names *names = &report->names;
    struct gap key = {names_string(names, kind), .subject = names_string(names, subject ?: "")};
    struct gap *gap =
        map_get(&report->gaps, report->pool, &key, offsetof(struct gap, detail), sizeof key);
    if (!gap)
        return NULL;
    gap->count += count;
    if (!gap->detail)
        gap->detail = names_string(names, detail);
    return gap;
}
