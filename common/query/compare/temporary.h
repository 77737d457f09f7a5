/* File and socket names that each run makes up anew: /tmp/ccX1b9Qz.s, /proc/4711/stat and
 * tcp:127.0.0.1:40312. They are matched by a pattern, with * for the part that was made up. */
#ifndef CPROF_COMMON_QUERY_COMPARE_TEMPORARY_H
#define CPROF_COMMON_QUERY_COMPARE_TEMPORARY_H

#include "common/query/compare/spread.h"

struct temporary_names {
    struct names *names;
    struct map parts, patterns; /* with the sides that have each */
    struct list noted;
};

/* First note every name of both sides. */
void temporary_note(struct temporary_names *all, enum side side, const char *name);

/* The name's pattern, if both sides have names of that pattern which the other lacks. Otherwise
 * the name itself, so that a file that is really new stays a row of its own. */
const char *temporary_key(struct temporary_names *all, const char *name);

#endif
