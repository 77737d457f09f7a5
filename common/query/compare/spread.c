#include "common/query/compare/spread.h"

/* In standard deviations of the rank sum. */
enum { LIKELY_DEVIATIONS = 2, CERTAIN_DEVIATIONS = 3 };

void spread_add(struct spread *spread, uint64_t value)
{
    size_t at = spread->count++;
    for (; at && spread->values[at - 1] > value; at--)
        spread->values[at] = spread->values[at - 1];
    spread->values[at] = value;
}

uint64_t spread_typical(const struct spread *spread, bool is_time)
{
    return spread->values[(spread->count - 1) / (is_time ? 4 : 2)];
}

/* The Mann-Whitney test, in its normal form with a continuity correction. */
struct evidence spread_evidence(const struct spread *lower, const struct spread *higher)
{
    double wins = 0, pairs = (double)(lower->count * higher->count);
    for (size_t i = 0; i < lower->count; i++) {
        for (size_t j = 0; j < higher->count; j++)
            wins +=
                higher->values[j] == lower->values[i] ? 0.5 : higher->values[j] > lower->values[i];
    }
    double excess = wins - pairs / 2 - 0.5;
    double variance = pairs * (double)(lower->count + higher->count + 1) / 12;
    double squared = excess > 0 ? excess * excess / variance : 0;
    return (struct evidence){pairs > 0 && wins == pairs,
                             squared >= LIKELY_DEVIATIONS * LIKELY_DEVIATIONS,
                             squared >= CERTAIN_DEVIATIONS * CERTAIN_DEVIATIONS};
}
