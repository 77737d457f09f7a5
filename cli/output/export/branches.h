/* Rows as the stacks of a flame graph. */
#ifndef CPROF_CLI_OUTPUT_EXPORT_BRANCHES_H
#define CPROF_CLI_OUTPUT_EXPORT_BRANCHES_H

#include "common/query/columns.h"

/* One frame, under one chain of callers. */
struct branch {
    struct branch *parent;            /* NULL for the root */
    const char *name;                 /* equal names are equal pointers */
    const char *kind;                 /* NULL unless it is a traced function or an annotation */
    const struct source_frame *frame; /* with `has_lines`, for a frame of a stack or a site */
    size_t depth;                     /* 0 for the root */
    struct list children;
    struct counts counts; /* of the rows that end here */
};

struct branches {
    struct report *report; /* with BY_PATH, or rolled up */
    struct branch root;
    struct map all, callers;
    struct list scratch;
    bool has_lines; /* two lines of a function are two branches; set it after branches_start() */
};

void branches_start(struct branches *branches, struct report *report);

/* Finds or adds a frame that is no traced call. Without a name it gives `parent` itself. */
struct branch *branches_frame(struct branches *branches, struct branch *parent, const char *name);

/* Likewise for one of a row's keys. */
struct branch *branches_key(struct branches *branches, struct branch *parent, const struct row *row,
                            enum column_id id);

/* Finds or adds a row's frames below `parent`, and returns the innermost. They are the open
 * annotations and the full stack, if the row has one. Otherwise they are its path, with the call
 * site before a function that made no traced calls itself. In a roll-up they are its keys. */
struct branch *branches_call(struct branches *branches, struct branch *parent,
                             const struct row *row);

/* Every branch but the root, each followed by those below it. */
struct list branches_in_order(struct branches *branches);

#endif
