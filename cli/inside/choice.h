/* Which of a module's functions the patterns choose, and which of those must be left alone for what
 * they are, whatever their code looks like. */
#ifndef CPROF_CLI_INSIDE_CHOICE_H
#define CPROF_CLI_INSIDE_CHOICE_H

#include "cli/inside/code.h"
#include "common/settings/nearest.h"

struct choice_pattern {
    struct pattern pattern;
    bool is_spelt_out; /* it has no wildcard */
    bool has_matched;
};

struct choice {
    struct list patterns; /* struct choice_pattern */
    const char *skip;
    const char *library;
};

enum choice_verdict { CHOICE_NO, CHOICE_BY_WILDCARD, CHOICE_SPELT_OUT };

void choice_start(struct choice *choice, const struct code *code, const char *patterns,
                  const char *skip);

/* Judges one function by its symbol, and marks the patterns that match it. */
enum choice_verdict choice_judge(struct choice *choice, const char *symbol);

/* Sets is_chosen on at most one body for each address, and the refusals that names give. */
void choice_mark(struct choice *choice, struct code *code);

/* Appends the names that come nearest to a pattern, if any do. */
void choice_suggest(const struct code *code, struct pattern pattern, struct text *out);

#endif
