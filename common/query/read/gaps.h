/* The gaps that the run recorded, and those that follow from its counts. */
#ifndef CPROF_COMMON_QUERY_READ_GAPS_H
#define CPROF_COMMON_QUERY_READ_GAPS_H

#include "common/query/read/scan.h"

/* Unseen IO is worth a word from this size on, if it is also a quarter of the thread's. */
enum { GAPS_UNSEEN_IO_BYTES = 1 << 20 };

const char *gaps_kind_name(uint32_t kind);
void gaps_add_untimed(struct scan *scan, const struct call *call, uint64_t calls);
void gaps_add_folded(struct scan *scan, const struct call *call, unsigned record_flags,
                     uint64_t calls);
void gaps_add_mapped(struct scan *scan, const struct process *process, const struct call *call,
                     uint64_t bytes);
void gaps_add_profile(struct scan *scan, const char *path);

/* Says how much a report by files lacks, and puts the gravest gaps first. */
void gaps_finish(struct report *report);

#endif
