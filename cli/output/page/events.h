/* The page's timeline: the recorded events, the slowest calls and the unfinished ones. Of too many
 * it keeps the slow ones and their neighbours, and counts the others by thread and moment. */
#ifndef CPROF_CLI_OUTPUT_PAGE_EVENTS_H
#define CPROF_CLI_OUTPUT_PAGE_EVENTS_H

#include "cli/output/export/export.h"
#include "cli/output/page/document.h"

/* Puts an EventsData into the document. False after printing an error. */
bool events_put(struct document *document, const struct export_job *job);

#endif
