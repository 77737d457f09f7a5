/* A row in about a seventh of its size. Most of its words are zero, small, or nearly those of any
 * other row of its table, so only the bytes that differ from one sample row are kept. */
#ifndef CPROF_COMMON_QUERY_ANSWER_PACKING_H
#define CPROF_COMMON_QUERY_ANSWER_PACKING_H

#include "common/query/table.h"

/* The room that packing needs. */
enum { PACKING_MOST_BYTES = 2 * (sizeof(struct row) + ROW_MOST_BINS * sizeof(struct bin)) };

/* Returns the size. */
size_t packing_pack(uint8_t *bytes, const struct row *row, const struct row *sample);

/* `bins` has room for ROW_MOST_BINS, and becomes the row's. */
void packing_unpack(struct row *row, struct bin *bins, const uint8_t *bytes,
                    const struct row *sample);

#endif
