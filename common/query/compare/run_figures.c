#include "common/query/compare/run_figures.h"

#include <string.h>

#include "common/query/compare/noise.h"

enum {
    LEAST_CHANGE_NS = 1000000,
    CPU_JITTER_NS = 3000000, /* starting a process with cold caches */
    HICCUP_NS = 20000000,    /* a stall that the kernel does not report */
};

/* A busy neighbour on the core, or a lower clock rate, slows a whole run by up to this much. */
static const double SLOWER_MACHINE = 1.25;

static const char *why_unfinished(const struct report *report)
{
    if (report->life == LIFE_RUNNING)
        return "is still running";
    return report->life != LIFE_EXITED && report->end_is_guess ? "ended at a moment that nobody saw"
                                                               : NULL;
}

static uint64_t elapsed_ns(const struct report *report)
{
    return report->elapsed_ns;
}

/* Threads wait for a CPU side by side, so their sum may exceed the run. */
static double calm_elapsed_ns(const struct report *report, const struct report *other)
{
    (void)other;
    double whole = (double)report->elapsed_ns, waits = (double)report->cpu_wait_ns;
    if (waits > whole && report->thread_count)
        waits /= (double)report->thread_count;
    return (whole - waits - HICCUP_NS) / SLOWER_MACHINE;
}

static uint64_t cpu_ns(const struct report *report)
{
    return report->cpu_ns;
}

static const char *why_no_cpu(const struct report *report)
{
    return report->has_totals ? why_unfinished(report) : "does not hold its CPU time";
}

static double calm_cpu_ns(const struct report *report, const struct report *other)
{
    (void)other;
    return ((double)report->cpu_ns - CPU_JITTER_NS) / SLOWER_MACHINE;
}

static uint64_t peak_bytes(const struct report *report)
{
    return report->holdings.heap.peak_bytes;
}

/* A killed run's peak is in its profile. */
static const char *why_no_heap(const struct report *report)
{
    if (!report->holdings.processes)
        return "was recorded without --heap";
    if (report->request.span)
        return "is read by span, and the heap has no history";
    LIST_EACH (const struct gap, gap, &report->gaps.entries) {
        if (!strcmp(gap->subject, "heap blocks"))
            return "lacks some of its heap blocks";
    }
    return report->life == LIFE_RUNNING ? "is still running" : NULL;
}

static double calm_peak_bytes(const struct report *report, const struct report *other)
{
    return noise_sure_bytes(peak_bytes(report),
                            report->holdings.is_sampled || other->holdings.is_sampled);
}

const struct run_figure run_figures[] = {
    {"cpu", "cpu_ns", UNIT_NS, cpu_ns, why_no_cpu, calm_cpu_ns},
    {"elapsed", "elapsed_ns", UNIT_NS, elapsed_ns, why_unfinished, calm_elapsed_ns},
    {"heap", "heap_peak_bytes", UNIT_BYTES, peak_bytes, why_no_heap, calm_peak_bytes},
    {0},
};

static double least_certain(const struct run_change *change, const struct runs sides[SIDES],
                            enum side higher)
{
    const struct runs *runs = &sides[higher];
    const struct run_figure *figure = change->figure;
    enum side lower = side_opposite(higher);
    struct evidence evidence = spread_evidence(&change->spreads[lower], &change->spreads[higher]);
    double least = evidence.is_likely ? (double)change->typical[higher] : 0;
    /* Too few runs to show their own noise get an allowance for it. */
    for (size_t i = 0; !evidence.is_likely && evidence.is_apart && i < runs->count; i++) {
        double calm = figure->without_noise(runs->reports[i], sides[lower].reports[0]);
        least = i && least < calm ? least : calm;
    }
    double margin = figure->unit == UNIT_NS ? LEAST_CHANGE_NS : 0;
    return least > (double)change->typical[lower] + margin ? least : 0;
}

bool run_figure_compare(const struct run_figure *figure, const struct runs sides[SIDES],
                        struct run_change *change)
{
    *change = (struct run_change){.figure = figure};
    for (enum side side = 0; side < SIDES; side++) {
        for (size_t i = 0; i < sides[side].count; i++) {
            if (figure->why_unknown(sides[side].reports[i]))
                return false;
            spread_add(&change->spreads[side], figure->value(sides[side].reports[i]));
        }
        change->typical[side] = spread_typical(&change->spreads[side], figure->unit == UNIT_NS);
    }
    change->least_after = least_certain(change, sides, AFTER);
    change->has_changed = change->least_after > 0 || least_certain(change, sides, BEFORE) > 0;
    return true;
}
