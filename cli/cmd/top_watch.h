/* Reads a running program's profile again and again, for `cprof top`. */
#ifndef CPROF_CLI_CMD_TOP_WATCH_H
#define CPROF_CLI_CMD_TOP_WATCH_H

#include "cli/model/model.h"
#include "cli/output/compare/top.h"

struct watch {
    struct model_request request;
    uint64_t period_ns;
    bool wants_whole_run;
    struct top_view view;
    struct report *reports[SIDES];
    uint64_t read_ns, due_ns; /* by watch_now_ns() */
};

uint64_t watch_now_ns(void);

/* Updates the view, and says when the next reading is due. The view shows the whole run if that is
 * wanted, the program has ended, or there is no like reading before. False after printing an error,
 * with the view as it was. */
bool watch_read(struct watch *watch);

void watch_end(struct watch *watch);

#endif
