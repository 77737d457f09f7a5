/* Planning one module: from patterns to the functions that can be timed, and the reasons why the
 * rest cannot. */
#ifndef CPROF_CLI_INSIDE_PLANNING_H
#define CPROF_CLI_INSIDE_PLANNING_H

#include <stdio.h>

#include "cli/inside/inlined.h"

struct planned {
    const struct body *body;
    struct plan_function function;
};

struct planning {
    struct pool pool;
    const char *problem; /* with the whole module, or NULL */
    struct code code;
    struct choice choice;
    struct inlined inlined;
    struct list accepted; /* struct planned, by address */
};

/* `planning` must not move. `name` is the module's file name, as lib: patterns see it. */
void planning_run(struct planning *planning, const char *path, const char *name,
                  const char *patterns, const char *skip);
void planning_free(struct planning *planning);

/* Describes a pattern that matched nothing in this module. Returns whether any name came near. */
bool planning_hint(const struct planning *planning, struct pattern pattern, struct text *out);

/* Writes the file that common/format/plan.h describes. A program's has hints for patterns. */
void planning_write(struct planning *planning, bool is_program, FILE *out);

/* The same, for a module that could not be planned at all. */
void planning_write_failure(const char *name, const char *problem, FILE *out);

#endif
