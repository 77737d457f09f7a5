/* Once the budget for names is spent, tells the files and locks that deserve one all the same from
 * the many that do not, in fixed memory. Async-signal-safe; a race only blurs the weights. */
#ifndef CPROF_PRELOAD_CORE_HEAVY_H
#define CPROF_PRELOAD_CORE_HEAVY_H

#include <stdbool.h>
#include <stdint.h>

/* A call weighs 1, and each HEAVY_NS that it takes weighs 1 more. */
enum { HEAVY_NS = 20000, HEAVY_CONTENDED = 1024, HEAVY_CERTAIN = 1 << 30 };

/* Adds to the weight of the subject with this hash, and says whether it is heavy now. */
bool heavy_add(uint32_t hash, uint64_t weight);

/* Call for each thing kept for a heavy subject. The bar rises with their number. */
void heavy_count_kept(void);

#endif
