/* What the page draws its flame graph from. */
#ifndef CPROF_CLI_OUTPUT_PAGE_FACT_FRAMES_H
#define CPROF_CLI_OUTPUT_PAGE_FACT_FRAMES_H

#include "cli/output/export/branches.h"
#include "cli/output/page/document.h"
#include "cli/output/page/facts.h"

/* A figure that adds up in a tree, and so can be the width of a frame. */
struct flame_width {
    enum row_kind kind;
    enum column_id column;
    const char *name, *title; /* the first is for the page's address */
};

/* Up to one without a name. */
extern const struct flame_width flame_widths[];

/* Appends a Measure, and returns it. */
struct json_object *flame_width_push(struct json_object *measures, const struct flame_width *width);

/* Puts a FramesData: the tree, and the place in it of each of some branches. */
void frames_put(struct document *document, struct json_object *object, struct branches *branches,
                const struct list *leaves);

/* Puts the tree of frames, each fact's place in it, and the amounts that add up in a tree, into a
 * FactsData. */
void fact_frames_put(struct document *document, struct json_object *object, struct facts *facts);

#endif
