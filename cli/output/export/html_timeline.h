/* The page's timeline: the events that ended last, as many as a browser draws at once. */
#ifndef CPROF_CLI_OUTPUT_EXPORT_HTML_TIMELINE_H
#define CPROF_CLI_OUTPUT_EXPORT_HTML_TIMELINE_H

#include "cli/output/export/export.h"

/* Writes one value; false after printing an error. */
bool html_write_timeline(const struct export_job *job);

#endif
