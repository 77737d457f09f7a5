/* Why the profiles cannot show that a gate holds. Such a gate does not pass. */
#ifndef CPROF_COMMON_QUERY_COMPARE_DOUBTS_H
#define CPROF_COMMON_QUERY_COMPARE_DOUBTS_H

#include "common/query/compare/gate.h"

/* Marks such gates, and lists a sentence for each. They last as long as the reports. */
struct list doubts_find(const struct runs sides[SIDES], struct gates *gates);

#endif
