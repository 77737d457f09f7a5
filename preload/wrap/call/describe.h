/* Catalog calls as the log shows them. Both take a member of a struct wrap_call. */
#ifndef CPROF_PRELOAD_WRAP_CALL_DESCRIBE_H
#define CPROF_PRELOAD_WRAP_CALL_DESCRIBE_H

#include "preload/record/probe_call.h"

void describe_call(const struct probe_call *probe, struct text *out);
void describe_result(const struct probe_result *result, struct text *out);

#endif
