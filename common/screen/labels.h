/* What a line of a breakdown is called. The result holds users' raw bytes. */
#ifndef CPROF_COMMON_SCREEN_LABELS_H
#define CPROF_COMMON_SCREEN_LABELS_H

#include "common/query/overview/breakdown_line.h"

/* "computing", "waiting", … */
const char *label_kind(enum breakdown_kind kind);

/* Files and other details are shortened to keep it near `room` cells. */
void label_line(struct text *text, struct report *report, const struct thread_group *group,
                const struct breakdown_line *line, size_t room);

#endif
