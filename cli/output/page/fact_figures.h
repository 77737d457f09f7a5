/* The figures of facts, for the page, each with the rule by which it adds up. */
#ifndef CPROF_CLI_OUTPUT_PAGE_FACT_FIGURES_H
#define CPROF_CLI_OUTPUT_PAGE_FACT_FIGURES_H

#include "cli/output/page/document.h"
#include "cli/output/page/facts.h"

/* Puts the figures and the histograms into a FactsData. */
void fact_figures_put(struct document *document, struct json_object *object, struct facts *facts);

#endif
