/* Remembers what each ref has turned out to be. Here and in this folder's other modules, a function
 * that decodes a ref returns NULL for 0 and for damage. */
#ifndef CPROF_COMMON_QUERY_READ_DECODED_ONCE_H
#define CPROF_COMMON_QUERY_READ_DECODED_ONCE_H

#include "common/query/read/scan.h"

enum meaning { AS_TEXT, AS_OP, AS_NODE, AS_MODULE, AS_CODE, AS_ENTRY, AS_DATA, AS_SITE, AS_STACK };

struct decoded {
    profile_ref ref;
    uint32_t meaning;
    void *value;
    bool done;
};

typedef void *decoder(struct scan *scan, profile_ref ref);

/* What `decode` gave for a ref when it was first asked for with this meaning. */
void *decode_once(struct scan *scan, profile_ref ref, enum meaning meaning, decoder *decode);

/* Where that is kept, for a caller that decodes by itself. */
struct decoded *decode_slot(struct scan *scan, profile_ref ref, enum meaning meaning);

const char *decode_text(struct scan *scan, profile_ref ref);
struct module *decode_module(struct scan *scan, profile_ref ref);

#endif
