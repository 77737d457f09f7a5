/* What the page opens on: the first screen's findings and accounts. */
#ifndef CPROF_CLI_OUTPUT_PAGE_SUMMARY_H
#define CPROF_CLI_OUTPUT_PAGE_SUMMARY_H

#include "cli/output/page/document.h"

/* Fills a SummaryData from a report that has its overview. */
void summary_put(struct json_object *object, struct report *report);

/* Appends a sentence for a gap, or for each of a report's. */
void summary_push_gap(struct json_object *array, const struct gap *gap);
void summary_push_gaps(struct json_object *array, const struct report *report);

#endif
