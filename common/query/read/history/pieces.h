/* Divides a source's figures (common/format/history.h) among the intervals of the span that was
 * asked for. */
#ifndef CPROF_COMMON_QUERY_READ_HISTORY_PIECES_H
#define CPROF_COMMON_QUERY_READ_HISTORY_PIECES_H

#include "common/format/history.h"
#include "common/query/read/scan.h"

/* What a source had in one interval. Times are nanoseconds; `amount` is as in the record. */
struct piece {
    uint64_t time_ns, span_ns;
    uint64_t count, total_ns, self_ns, max_ns, amount;
    int64_t moved_ns; /* the time of the calls that ended in it, less total_ns */
    enum history_detail detail;
};

struct piece_receiver {
    void (*take)(const struct piece_receiver *receiver, const struct piece *piece);
};

/* One of a lane's histories, as it was at one moment. */
struct pieces {
    struct scan *scan;
    const struct lane *lane;
    enum history_kind kind;
    struct map sources;
    uint64_t open_ns; /* where the open second starts */
    bool is_undated;  /* what lies beyond the marks has no date */
};

/* Read it before the sources themselves, which a live thread adds to. It lasts until the next is
 * read. */
struct pieces pieces_read(struct scan *scan, const struct lane *lane, enum history_kind kind);

/* `figures` are all that the source has, but for calls that are still open. */
void pieces_divide(const struct pieces *pieces, profile_ref source, struct history_figures figures,
                   const struct piece_receiver *receiver);

/* For figures that are in no history, and belong to one of the writer's seconds. */
void pieces_put(const struct pieces *pieces, uint32_t second, struct history_figures figures,
                const struct piece_receiver *receiver);

/* Divides the time of `whole`, which ran without a break from `start_ns`. Its count goes to the
 * interval in which it ended. */
void pieces_spread(struct scan *scan, uint64_t start_ns, struct piece whole,
                   const struct piece_receiver *receiver);

/* Names in a gap what belongs to no interval, and so to no row. */
void pieces_note_undated(struct scan *scan, const char *subject, const char *cause, uint64_t count);

/* Settles scan.span and scan.intervals, once the processes are found. */
void pieces_choose_span(struct scan *scan);

/* Takes from a call what the piece's sources do not share, and dates it. */
void pieces_describe(struct scan *scan, const struct piece *piece, struct call *call);

#endif
