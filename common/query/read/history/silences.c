#include "common/query/read/history/silences.h"

#include "common/query/figures.h"
#include "common/query/read/cpu/code.h"
#include "common/query/read/history/pieces.h"

/* On a busy machine, a thread that computes all the time may get little more than this part. */
enum { LEAST_SHARE = 4 };

struct use {
    const struct place *function;
    const struct code_frame *frame;
    uint64_t inside_ns, outside_ns; /* of the window */
};

struct cpu_sum {
    struct piece_receiver receiver;
    struct period window; /* the intervals that hold the silence */
    struct use *use;
};

static void take(const struct piece_receiver *receiver, const struct piece *piece)
{
    const struct cpu_sum *cpu_sum = (const struct cpu_sum *)receiver;
    bool is_inside = span_overlaps(cpu_sum->window, piece->time_ns, piece->span_ns - 1);
    if (piece->detail != DETAIL_NONE)
        *(is_inside ? &cpu_sum->use->inside_ns : &cpu_sum->use->outside_ns) += piece->total_ns;
}

static struct map find_uses(struct scan *scan, const struct lane *lane, struct period window)
{
    struct map uses = {0};
    struct pieces pieces = pieces_read(scan, lane, HISTORY_CPU);
    const struct profile_cpu_samples *entry;
    for (profile_ref ref = reader_follow(&lane->entry->cpu_samples);
         (entry = reader_span(scan->reader, ref, sizeof *entry));
         ref = entry->next < ref ? entry->next : 0) {
        const struct code_frame *frame = code_frame(scan, entry->frame);
        struct use *use = frame && !frame->is_own
                              ? map_get(&uses, scan->scratch, &frame->function,
                                        offsetof(struct use, frame), sizeof *use)
                              : NULL;
        if (!use)
            continue;
        use->frame = frame;
        pieces_divide(&pieces, ref, (struct history_figures){entry->count, .total = entry->cpu_ns},
                      &(struct cpu_sum){{take}, window, use}.receiver);
    }
    return uses;
}

const struct code_frame *silences_find_code(struct scan *scan, const struct lane *lane,
                                            struct period silence)
{
    struct period window = {span_interval(silence.since_ns, scan->elapsed_ns, 0).since_ns,
                            span_interval(silence.until_ns, scan->elapsed_ns, 0).until_ns};
    /* What is usual shows in the whole run, whichever span was asked for. */
    struct period asked = scan->intervals;
    scan->intervals = PERIOD_WHOLE;
    struct map uses = find_uses(scan, lane, window);
    scan->intervals = asked;
    uint64_t ns = silence.until_ns - silence.since_ns,
             window_ns = window.until_ns - window.since_ns;
    uint64_t rest_ns = excess_of(lane->thread->lifetime_ns, window_ns), sum_ns = 0, most_ns = 0;
    const struct code_frame *most = NULL;
    LIST_EACH (const struct use, use, &uses.entries) {
        uint64_t extra_ns =
            excess_of(use->inside_ns, part_of(use->outside_ns, window_ns - ns, rest_ns));
        sum_ns += extra_ns;
        if (extra_ns > most_ns) {
            most_ns = extra_ns;
            most = use->frame;
        }
    }
    return sum_ns >= ns / LEAST_SHARE ? most : NULL;
}
