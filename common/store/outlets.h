/* Where a run's table and log go, which process prints the table, and which seccomp filters are
 * safe to sample under. The run's first process, or `cprof run`, decides this for the whole tree.
 * It reaches later programs in their environment and never through the profile, which a worker that
 * has dropped its privileges can still edit. Async-signal-safe. */
#ifndef CPROF_COMMON_STORE_OUTLETS_H
#define CPROF_COMMON_STORE_OUTLETS_H

#include <limits.h>

#include "common/base/text.h"
#include "common/settings/settings.h"

struct outlets {
    unsigned safe_filters;                /* a process under more than these takes no CPU samples */
    int32_t reporter_pid;                 /* prints the table at exit; 0 under `cprof run` */
    uint64_t stderr_device, stderr_inode; /* descriptor 2 at the run's start */
    const char *log, *report;             /* absolute paths, or "" for stderr */
};

/* The most that outlets_decide() writes. */
enum { OUTLETS_BYTES = 2 * PATH_MAX + 96 };

/* Decides for a run that starts now, and writes that as the start of CPROF_JOIN. A log that cannot
 * be written gives way to stderr, and `problem` says why. */
void outlets_decide(struct text *ticket, const struct settings *settings, int32_t reporter_pid,
                    unsigned safe_filters, struct text *problem);

/* Changes that number in a ticket, in place. */
void outlets_set_safe_filters(char *ticket, unsigned safe_filters);

/* Reads the start of a ticket, and returns the rest; NULL if it is malformed. `keep` makes a
 * lasting, NUL-terminated copy of a path, or returns NULL. */
const char *outlets_read(struct outlets *outlets, const char *ticket,
                         char *(*keep)(const char *bytes, size_t size));

#endif
