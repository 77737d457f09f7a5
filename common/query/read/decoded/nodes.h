/* Decodes functions and places in the call tree. */
#ifndef CPROF_COMMON_QUERY_READ_DECODED_NODES_H
#define CPROF_COMMON_QUERY_READ_DECODED_NODES_H

#include "common/query/read/scan.h"

/* As if at the top of the tree. */
const struct node *decode_op(struct scan *scan, profile_ref ref);

const struct node *decode_node(struct scan *scan, profile_ref ref);

/* The one copy of a place in the tree. NULL without a function. */
const struct path *decode_path(struct names *names, const struct path *parent,
                               const struct function *function);

/* Whether the request's patterns keep a function of that library. */
bool decode_is_selected(struct scan *scan, const struct function *function, const char *library);

#endif
