/* Turns a profile's refs into the report's objects, each once. */
#ifndef CPROF_COMMON_QUERY_READ_DECODE_H
#define CPROF_COMMON_QUERY_READ_DECODE_H

#include "common/query/read/scan.h"

/* Each returns NULL for 0 and for damage. */
const char *decode_text(struct scan *scan, profile_ref ref);

/* As if at the top of the tree. */
const struct node *decode_op(struct scan *scan, profile_ref ref);

const struct node *decode_node(struct scan *scan, profile_ref ref);
struct place *decode_place(struct scan *scan, profile_ref ref, bool is_data);
struct module *decode_module(struct scan *scan, profile_ref ref);

const struct stack *decode_stack(struct scan *scan, profile_ref ref);

/* A record's site, as the user's own frame. */
struct place *decode_site(struct scan *scan, profile_ref ref);

/* The run's CPROF_THROUGH, or NULL. */
const char *decode_wrappers(struct scan *scan);

/* The site that stands for a function; see place.is_entry. */
struct place *decode_entry(struct scan *scan, profile_ref ref);

/* The one copy of a place in the tree. NULL without a function. */
const struct path *decode_path(struct names *names, const struct path *parent,
                               const struct function *function);

/* Whether the request's patterns keep a function of that library. */
bool decode_is_selected(struct scan *scan, const struct function *function, const char *library);

/* Describes the calls of a record, or of its variant if that is not NULL. */
const struct node *decode_call(struct scan *scan, const struct lane *lane,
                               const struct profile_record *record,
                               const struct profile_record *variant, struct call *call);

/* Most of the work on a record, and of the memory, goes on these. */
enum decode_saving {
    WITHOUT_SITE = 1 << 0,      /* or stack */
    WITHOUT_NEW_FILE = 1 << 1,  /* one that the report has not met may be left out */
    WITHOUT_OPEN_FILE = 1 << 2, /* for calls that are over, which a light record's file is not of */
};

/* Likewise, for a caller that can do without some of it. */
const struct node *decode_call_saving(struct scan *scan, const struct lane *lane,
                                      const struct profile_record *record,
                                      const struct profile_record *variant, unsigned savings,
                                      struct call *call);

#endif
