/* What the rules for findings share. Each rule asks for enough evidence that a healthy program
 * meets none; docs/report.md lists them. */
#ifndef CPROF_COMMON_QUERY_FINDINGS_FINDING_H
#define CPROF_COMMON_QUERY_FINDINGS_FINDING_H

#include "common/query/figures.h"
#include "common/query/phrase.h"

enum { FINDING_MS = 1000000 };

/* Other findings weigh the nanoseconds that they cost. */
#define FINDING_WEIGHT_DEADLOCK UINT64_MAX
#define FINDING_WEIGHT_STUCK (UINT64_MAX - 1)

#define FINDING_SENTENCE(name) TEXT_LOCAL(name, 1024)

/* The rule that is being applied gives the finding its kind. */
void finding_add(struct report *report, uint64_t weight, const struct text *sentence);

/* Gives the latest finding a narrower command than its rule's: these options, for one function. */
void finding_ask(struct report *report, const char *options, const char *function);

/* `ns` less the time of calls that have not returned, which are a finding of their own. */
uint64_t finding_returned_ns(uint64_t ns, const struct counts *counts);

/* The row of `parts` for the file on which the calls of `whole` took longest, or NULL. */
const struct row *finding_heaviest_file(const struct table *parts, const struct row *whole);

/* Its life less its idle waits and its time on the run queue. */
uint64_t finding_working_ns(const struct thread_group *group);

/* "main spent 73% of its time in " */
void finding_add_spent(struct text *text, const struct report *report,
                       const struct thread_group *group, uint64_t ns);

/* All the calls of the first screen, added up. */
struct counts finding_all_counts(const struct report *report);

#endif
