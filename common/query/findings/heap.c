#include "common/query/findings/heap.h"

#include "common/query/findings/finding.h"

enum {
    LEAK_BYTES = 1000000,
    SAMPLED_LEAK_BYTES = 2000000,
    LEAK_NS = 200 * FINDING_MS,
    UNFREED_BYTES = 10000000,
    PEAK_BYTES = 50000000,
    CHURN_BLOCKS = 500000,
    LEADERS = 2,
};

/* Findings are weighed in nanoseconds: about what it takes to fault a byte in, and to allocate and
 * free a block. */
enum { BYTES_PER_NS = 2, BLOCK_NS = 20 };

static const char *about(const struct report *report)
{
    return report->holdings.is_sampled ? "about " : "";
}

static bool find_growth(struct report *report)
{
    struct heap_line lines[LEADERS];
    size_t count =
        holdings_lead(&report->holdings, &report->names, HOLDERS_BY_GROWTH, lines, LEADERS);
    size_t before = report->findings.count;
    uint64_t least_bytes = report->holdings.is_sampled ? SAMPLED_LEAK_BYTES : LEAK_BYTES;
    for (const struct heap_line *line = lines; line != lines + count; line++) {
        if (line->heap.growing_bytes < least_bytes || line->growing_ns < LEAK_NS)
            continue;
        FINDING_SENTENCE(text);
        heap_line_describe(&text, &report->names, line);
        text_format(&text, " may leak: it kept growing for %s, to %s%s in %s block%s",
                    DURATION(line->growing_ns), about(report), BYTES(line->heap.live_bytes),
                    COUNT(line->heap.live_blocks), plural(line->heap.live_blocks));
        finding_add(report, line->growing_ns, &text);
    }
    return report->findings.count > before;
}

void heap_find_leak(struct report *report)
{
    struct heap_line line;
    if (find_growth(report) || report->life != LIFE_EXITED ||
        !holdings_lead(&report->holdings, &report->names, HOLDERS_BY_LIVE, &line, 1) ||
        line.heap.live_bytes < UNFREED_BYTES)
        return;
    FINDING_SENTENCE(text);
    heap_line_describe(&text, &report->names, &line);
    text_format(&text, " never freed %s%s in %s block%s", about(report),
                BYTES(line.heap.live_bytes), COUNT(line.heap.live_blocks),
                plural(line.heap.live_blocks));
    finding_add(report, line.heap.live_bytes / BYTES_PER_NS, &text);
}

/* What a program that exited never freed is a leak's finding. */
void heap_find_peak(struct report *report)
{
    const struct holdings *holdings = &report->holdings;
    struct heap_line line;
    if (holdings->heap.peak_bytes < PEAK_BYTES ||
        !holdings_lead(&report->holdings, &report->names, HOLDERS_BY_PEAK, &line, 1) ||
        line.heap.peak_bytes < holdings->heap.peak_bytes / 3 ||
        (report->life == LIFE_EXITED && line.heap.live_bytes >= line.heap.peak_bytes))
        return;
    FINDING_SENTENCE(text);
    heap_line_describe(&text, &report->names, &line);
    text_format(&text, " held %s%s at the heap's peak (%s of %s)", about(report),
                BYTES(line.heap.peak_bytes), SHARE(line.heap.peak_bytes, holdings->heap.peak_bytes),
                BYTES(holdings->heap.peak_bytes));
    finding_add(report, line.heap.peak_bytes / BYTES_PER_NS, &text);
}

void heap_find_churn(struct report *report)
{
    const struct holdings *holdings = &report->holdings;
    struct heap_line line;
    if (holdings->heap.temporary < CHURN_BLOCKS ||
        !holdings_lead(&report->holdings, &report->names, HOLDERS_BY_TEMPORARY, &line, 1) ||
        line.heap.temporary < CHURN_BLOCKS || line.heap.temporary < holdings->calls / 10)
        return;
    FINDING_SENTENCE(text);
    heap_line_describe(&text, &report->names, &line);
    text_format(&text, " freed %s%s blocks straight after allocating them (%s of all allocations)",
                about(report), COUNT(line.heap.temporary),
                SHARE(line.heap.temporary, holdings->calls));
    finding_add(report, line.heap.temporary * BLOCK_NS, &text);
}
