/* Making the records of calls on files. The lane must be held. */
#ifndef CPROF_PRELOAD_RECORD_RECORDS_ON_FILE_H
#define CPROF_PRELOAD_RECORD_RECORDS_ON_FILE_H

#include "preload/record/probe_call.h"
#include "preload/thread/lane.h"

/* 0 when there is no room. */
profile_ref record_make_on_file(struct lane *lane, profile_ref context,
                                const struct probe_call *call);

#endif
