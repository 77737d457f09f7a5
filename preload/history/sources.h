/* What differs between records and CPU samples, as the sources of a history. */
#ifndef CPROF_PRELOAD_HISTORY_SOURCES_H
#define CPROF_PRELOAD_HISTORY_SOURCES_H

#include "preload/history/marks.h"
#include "preload/thread/lane.h"

/* Both return false when there is no room for a mark. A call that is open belongs to a later
 * second, although its record has counted it. */
bool sources_activate_all(const struct lane *lane, enum history_kind kind, struct marks *marks,
                          struct profile_history *entry);
bool sources_note_open(const struct lane *lane, struct marks *marks, struct profile_history *entry);

/* The source's time so far. */
uint64_t sources_total(enum history_kind kind, profile_ref source);

/* Fills a cell, but for its interval, with what the source has beyond its mark. False for nothing.
 */
bool sources_read(enum history_kind kind, const struct profile_history_mark *mark,
                  struct profile_history_cell *cell);

/* Moves a mark up by what was read, and leaves it inactive. */
void sources_move_mark(enum history_kind kind, struct profile_history_mark *mark,
                       const struct history_figures *gain);

#endif
