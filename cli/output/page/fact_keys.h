/* The keys of facts, for the page: each is a sorted list of values, and an index for each fact. */
#ifndef CPROF_CLI_OUTPUT_PAGE_FACT_KEYS_H
#define CPROF_CLI_OUTPUT_PAGE_FACT_KEYS_H

#include "cli/output/page/document.h"
#include "cli/output/page/facts.h"

/* Puts the keys, the scopes and the dimensions into a FactsData. */
void fact_keys_put(struct document *document, struct json_object *object, struct facts *facts);

/* What the page calls a unit. */
const char *fact_unit_name(enum unit unit);

#endif
