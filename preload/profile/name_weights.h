/* Once the budget for names is spent, tells the files and locks that deserve one all the same from
 * the many that do not, in fixed memory. Async-signal-safe; a race only blurs the weights. */
#ifndef CPROF_PRELOAD_PROFILE_NAME_WEIGHTS_H
#define CPROF_PRELOAD_PROFILE_NAME_WEIGHTS_H

#include <stdbool.h>
#include <stdint.h>

/* A call weighs 1, and each WEIGHT_NS that it takes weighs 1 more. */
enum { WEIGHT_NS = 20000, WEIGHT_CONTENDED = 1024, WEIGHT_CERTAIN = 1 << 30 };

/* Adds to the weight of the subject with this hash, and says whether it is heavy now. */
bool name_weights_add(uint32_t hash, uint64_t weight);

/* Call for each thing kept for a heavy subject. The bar rises with their number. */
void name_weights_count_kept(void);

#endif
