/* The upkeep of a lane's private index of its records. The lane must be held. */
#ifndef CPROF_PRELOAD_RECORD_RECORDS_INDEX_H
#define CPROF_PRELOAD_RECORD_RECORDS_INDEX_H

#include "preload/thread/lane.h"

/* Whether one more record can be added. */
bool record_index_make_room(struct lane *lane);

/* Adds a record whose keys are set, once room has been made. Returns `ref`. */
profile_ref record_index_add(struct lane *lane, profile_ref ref);

/* Readies a lane for the entry that it has just been given, with an empty index. False when
 * memory is out. */
bool record_index_reset(struct lane *lane);

/* Drops from the index the records whose module has gone. */
void record_index_prune(struct lane *lane);

/* Call when a module may have been unloaded: its addresses can now mean something else. No lane
 * need be held. */
void record_modules_changed(void);

/* Call when python_running has been set: a return address alone no longer tells a call's site. No
 * lane need be held. */
void record_python_started(void);

#endif
