/* Wall time: the first screen's breakdowns, shared out among facts. Those of calls, of CPU samples
 * and of the rest together add up to the lives of all threads. */
#ifndef CPROF_CLI_OUTPUT_PAGE_WALL_H
#define CPROF_CLI_OUTPUT_PAGE_WALL_H

#include "cli/output/page/facts.h"

/* Sets the wall_ns of loaded facts. */
void wall_share_out(struct facts *facts);

/* Makes facts of what is neither a call nor sampled code, such as waiting for a CPU. `rest` must
 * have its dimensions and a loaded report. */
void wall_add_rest(struct facts *rest);

#endif
