/* Decodes addresses, call sites and stacks. */
#ifndef CPROF_COMMON_QUERY_READ_DECODED_PLACES_H
#define CPROF_COMMON_QUERY_READ_DECODED_PLACES_H

#include "common/query/read/scan.h"

struct place *decode_place(struct scan *scan, profile_ref ref, bool is_data);
const struct stack *decode_stack(struct scan *scan, profile_ref ref);

/* A record's site, as the user's own frame. */
struct place *decode_site(struct scan *scan, profile_ref ref);

/* The run's CPROF_THROUGH, or NULL. */
const char *decode_wrappers(struct scan *scan);

/* The site that stands for a function; see place.is_entry. */
struct place *decode_entry(struct scan *scan, profile_ref ref);

#endif
