#include "common/query/heap/holdings.h"

enum { RESOLVED_HOLDERS = 64 };

void heap_counts_add(struct heap_counts *sum, uint64_t sum_calls, const struct heap_counts *part)
{
    if (!sum_calls || part->least_size < sum->least_size)
        sum->least_size = part->least_size;
    if (part->most_size > sum->most_size)
        sum->most_size = part->most_size;
    sum->peak_bytes += part->peak_bytes;
    sum->live_bytes += part->live_bytes;
    sum->live_blocks += part->live_blocks;
    sum->temporary += part->temporary;
    sum->growing_bytes += part->growing_bytes;
}

static uint64_t figure_of(const struct heap_line *holder, enum holder_order order)
{
    const uint64_t figures[] = {
        [HOLDERS_BY_PEAK] = holder->heap.peak_bytes,
        [HOLDERS_BY_LIVE] = holder->heap.live_bytes,
        [HOLDERS_BY_GROWTH] = holder->heap.growing_bytes,
        [HOLDERS_BY_TEMPORARY] = holder->heap.temporary,
    };
    return figures[order];
}

static bool leads(const void *a, const void *b, const void *order)
{
    return figure_of(a, *(const enum holder_order *)order) >
           figure_of(b, *(const enum holder_order *)order);
}

static bool is_same_line(struct names *names, struct place *one, struct place *other)
{
    if (!one || !other)
        return one == other;
    return names_resolve(names, one)->name == names_resolve(names, other)->name &&
           one->source == other->source;
}

size_t holdings_lead(struct holdings *holdings, struct names *names, enum holder_order order,
                     struct heap_line *lines, size_t most)
{
    struct heap_line merged[RESOLVED_HOLDERS];
    size_t count = 0, taken = 0;
    list_sort(&holdings->holders.entries, names->pool, leads, &order);
    LIST_EACH (const struct heap_line, holder, &holdings->holders.entries) {
        if (count == RESOLVED_HOLDERS || (!count && !figure_of(holder, order)))
            break;
        struct heap_line *line = merged;
        while (line < merged + count && !is_same_line(names, line->site, holder->site))
            line++;
        if (line == merged + count)
            merged[count++] = (struct heap_line){.site = holder->site};
        heap_counts_add(&line->heap, line->calls, &holder->heap);
        line->calls += holder->calls;
        line->bytes += holder->bytes;
        if (holder->growing_ns > line->growing_ns)
            line->growing_ns = holder->growing_ns;
    }
    for (; taken < most && count; taken++) {
        struct heap_line *best = merged;
        for (struct heap_line *line = merged; line < merged + count; line++)
            best = leads(line, best, &order) ? line : best;
        if (!figure_of(best, order))
            break;
        lines[taken] = *best;
        *best = merged[--count];
    }
    return taken;
}

void heap_line_describe(struct text *out, struct names *names, const struct heap_line *holder)
{
    const struct place *site = holder->site ? names_resolve(names, holder->site) : NULL;
    text_format(out, "%.200s", site ? site->name : "unknown code");
    if (site && site->source)
        text_format(out, " (%.200s)", text_basename(site->source));
}
