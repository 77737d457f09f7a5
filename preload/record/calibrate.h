/* What a probe costs on this machine. */
#ifndef CPROF_PRELOAD_RECORD_CALIBRATE_H
#define CPROF_PRELOAD_RECORD_CALIBRATE_H

#include "common/format/format.h"

/* Sets the header's probe_ticks and probe_outer_ticks. Takes a few microseconds, with signals
 * blocked and before any other thread can record. */
void calibrate_probe(struct profile_header *header);

#endif
