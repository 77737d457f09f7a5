/* The runs of one side of a comparison, each as a report of its own. */
#ifndef CPROF_CLI_MODEL_RUNS_H
#define CPROF_CLI_MODEL_RUNS_H

#include "cli/model/model.h"
#include "common/query/compare/spread.h"

/* Each of the request's paths is one run, and a folder is merged. Unless `merges`, a lone folder
 * whose profiles are all of one program, and are no ranks of a job, holds a run in each. False
 * after printing an error. Call runs_free() in either case. */
bool runs_load(struct runs *runs, const struct model_request *request, bool merges);
void runs_free(struct runs *runs);

#endif
