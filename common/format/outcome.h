/* How a call ended, in words. Async-signal-safe. */
#ifndef CPROF_COMMON_FORMAT_OUTCOME_H
#define CPROF_COMMON_FORMAT_OUTCOME_H

#include "common/base/text.h"
#include "common/format/format.h"

/* The name of an enum outcome without its flag: ENOENT, EAI_NONAME, HOST_NOT_FOUND. */
void outcome_name(struct text *text, uint32_t outcome);

#endif
