/* Code that CPU samples found running. */
#ifndef CPROF_COMMON_QUERY_CODE_FRAME_H
#define CPROF_COMMON_QUERY_CODE_FRAME_H

#include "common/query/names.h"

/* The names of what is no function of the program. */
#define CODE_OWN "(cprof)"
#define CODE_CUT "(unknown callers)"
#define CODE_GENERATED "(generated code)"
#define CODE_NO_ROOM "(other code)"
#define CODE_UNSAMPLED "(not sampled)"
#define CODE_LOADING "(loading the program)"

/* A frame of a sampled stack. It lasts as long as the report. */
struct code_frame {
    struct code_frame *caller; /* NULL for the outermost */
    struct place *function;    /* its start; where no unwind table gives that, the same as `site` */
    struct place *site;        /* NULL in code that has no lines to tell */
    uint64_t is_own;           /* cprof's; the last part of the key */
    struct place *user_line;   /* where its time is charged; NULL until it is needed */
    const struct path *path;   /* NULL until it is needed */
};

#endif
