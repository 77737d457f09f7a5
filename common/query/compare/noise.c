#include "common/query/compare/noise.h"

#include <string.h>

#include "common/format/heap.h"

enum {
    CLOCK_STEP_NS = 40,
    SHORT_CALL_NS = 20000,     /* up to here, caches and neighbours alone can double a time */
    LEAST_STALL_NS = 200000,   /* losing the CPU costs at least this */
    TIME_SLICE_NS = 3000000,   /* some calls shorter than this keep the CPU, however busy it is */
    HICCUP_NS = 20000000,      /* what the few unluckiest calls may lose, unseen by the kernel */
    OUTLIER_NS = 100000000,    /* the same, where the row's other calls can show a real change */
    LEAST_CHANGE_NS = 2000000, /* over all of a row's calls */
    ENOUGH_CALLS = 20,         /* a row with fewer says little of the machine's speed */
    ENOUGH_ROWS = 3,
    SHORTEST_TICK_NS = 1000000, /* of a kernel, which takes a CPU sample at each */
    LONGEST_TICK_NS = 10000000,
};
static const double MOST_SLOWDOWN = 2, LONGER_RUN = 1.5, JITTER = 0.1, LEAST_SHARE = 0.02;

static double least(double a, double b)
{
    return a < b ? a : b;
}

static double most(double a, double b)
{
    return a > b ? a : b;
}

static bool is_less(const void *a, const void *b, const void *context)
{
    (void)context;
    return *(const double *)a < *(const double *)b;
}

/* The median of how much longer the rows of short calls took after than before. */
static double common_ratio(struct pool *pool, const struct list *matches)
{
    struct list ratios = {0};
    LIST_EACH (const struct match, match, matches) {
        if (match->timed < ENOUGH_CALLS)
            continue;
        const struct pair *pair = match_pair(match);
        double before = pair_figure(pair, BEFORE, COLUMN_P50);
        if (before > 0 && before < SHORT_CALL_NS &&
            least(pair->rows[BEFORE].counts.timed, pair->rows[AFTER].counts.timed) >= ENOUGH_CALLS)
            *(double *)list_add_new(&ratios, pool, sizeof(double)) =
                most(pair_figure(pair, AFTER, COLUMN_P50), 1) / before;
    }
    list_sort(&ratios, pool, is_less, NULL);
    return ratios.count < ENOUGH_ROWS ? 1 : *(double *)ratios.items[ratios.count / 2];
}

static double sample_ns(const struct report *report)
{
    return least(most(report->cpu_ns / most(report->samples, 1), SHORTEST_TICK_NS),
                 LONGEST_TICK_NS);
}

struct noise noise_measure(struct report *const reports[SIDES], const struct list *matches)
{
    struct noise noise = {0};
    if (reports[AFTER]->request.kind == ROWS_CPU)
        noise.sample_ns = most(sample_ns(reports[BEFORE]), sample_ns(reports[AFTER]));
    if (reports[AFTER]->request.kind == ROWS_HEAP)
        noise.has_sampled_blocks =
            reports[BEFORE]->holdings.is_sampled || reports[AFTER]->holdings.is_sampled;
    double ratio = common_ratio(reports[AFTER]->pool, matches);
    for (enum side side = 0; side < SIDES; side++) {
        noise.runs[side] =
            (struct run_noise){reports[side]->elapsed_ns, reports[side]->cpu_wait_ns,
                               least(most(side == AFTER ? ratio : 1 / ratio, 1), MOST_SLOWDOWN)};
    }
    return noise;
}

static double quantile(const struct row *row, double share)
{
    return row_percentile(row, (unsigned)(1000 * least(most(share, 0), 1)));
}

static double binned_calls(const struct row *row)
{
    double calls = 0;
    for (uint32_t i = 0; i < row->bin_count; i++)
        calls += row->bins[i].count;
    return calls;
}

/* Roughly: libm would be one more library to load. */
static double square_root(double value)
{
    double root = most(value, 1);
    for (int i = 0; i < 64 && root * root > value * 1.0001; i++)
        root = (root + value / root) / 2;
    return root;
}

/* Three standard errors of the difference between two runs. */
double noise_sure_bytes(uint64_t bytes, bool is_sampled)
{
    return (double)bytes -
           (is_sampled ? 3 * square_root(2.0 * (double)bytes * HEAP_SAMPLE_BYTES) : 0);
}

static double unlucky_calls(double calls)
{
    return 2 + calls / 500;
}

/* How far a percentile's place among `calls` moves by chance, as a share of them. */
static double place_error(double share, double calls)
{
    return 3 * square_root(share * (1 - share) / most(calls, 1)) + JITTER * least(share, 1 - share);
}

/* What a call of `row` would take if it did not stall, given the benefit of the doubt. */
static double usual_time_ns(const struct row *base, const struct row *row)
{
    double quickest_ns = binned_calls(row) >= ENOUGH_CALLS ? quantile(row, LEAST_SHARE) : 0;
    return most(quantile(base, 0.5), quickest_ns < TIME_SLICE_NS ? quickest_ns : 0);
}

static double hiccup_allowance_ns(const struct run_noise *run, double calls)
{
    return (calls > unlucky_calls(calls) ? OUTLIER_NS : HICCUP_NS) + LEAST_SHARE * run->elapsed_ns;
}

/* A copy of the row in which the slowest calls took only `usual_ns`, as far as stalls explain.
 * `bins` has room for ROW_MOST_BINS. */
static struct row without_stalls(const struct noise *noise, const struct pair *pair, enum side side,
                                 double usual_ns, struct bin *bins)
{
    const struct run_noise *run = &noise->runs[side];
    const struct row *row = &pair->rows[side];
    /* A lock call hands the CPU to another thread for any length of time. */
    double stall_ns = pair->function->flags & OP_ON_LOCK ? 0 : LEAST_STALL_NS;
    struct row calm = {.counts = row->counts, .bins = bins, .bin_capacity = ROW_MOST_BINS};
    double wait_ns = run->cpu_wait_ns, hiccup_ns = hiccup_allowance_ns(run, binned_calls(row));
    double unlucky = unlucky_calls(binned_calls(row)), removed_ns = 0;
    for (uint32_t i = row->bin_count; i--;) {
        struct bin bin = row->bins[i];
        double excess_ns = most(bin.ns - usual_ns, 0), calls = bin.count;
        double hiccups_ns = least(excess_ns * least(calls, unlucky), hiccup_ns);
        double waits_ns = excess_ns < stall_ns ? 0 : least(excess_ns * calls - hiccups_ns, wait_ns);
        hiccup_ns -= hiccups_ns;
        wait_ns -= waits_ns;
        unlucky = most(unlucky - calls, 0);
        removed_ns += hiccups_ns + waits_ns;
        row_add_bin(&calm, NULL, bin.ns - (uint64_t)((hiccups_ns + waits_ns) / calls), bin.count);
    }
    calm.counts.total_ns = most(calm.counts.total_ns - removed_ns, 0);
    calm.counts.self_ns = most(calm.counts.self_ns - removed_ns, 0);
    calm.counts.min_ns = 0;
    return calm;
}

static bool sleeps(const struct function *function)
{
    return function->flags & OP_IDLE && strstr(function->symbol, "sleep");
}

/* Waits for another thread or process. A sleep is the program's own choice. */
static bool waits_for_others(const struct function *function)
{
    return function->flags & OP_IDLE && !sleeps(function);
}

/* A disk, a peer, the scheduler or another thread decides how long it takes. */
static bool depends_on_others(const struct function *function)
{
    return function->flags & (OP_ON_FILE | OP_ON_LOCK) || waits_for_others(function) ||
           function_is_in(function, "@file") || function_is_in(function, "@process");
}

/* How long a call that took `ns` may take in another run. */
static double widened(const struct pair *pair, const struct run_noise *run, double ns)
{
    double spread_ns = depends_on_others(pair->function) ? 2 * ns : least(ns, SHORT_CALL_NS);
    return most(ns * run->slowdown * (1 + JITTER), ns + spread_ns) + CLOCK_STEP_NS;
}

struct bounds {
    double least_ns; /* of the slower side */
    double most_ns;  /* of the other */
    double calls;    /* that the difference applies to */
};

static bool is_a_change(struct bounds bounds)
{
    return (bounds.least_ns - bounds.most_ns) * bounds.calls >= LEAST_CHANGE_NS;
}

static struct bounds percentile_bounds(const struct pair *pair, const struct run_noise *run,
                                       const struct row *base, const struct row *calm, double share)
{
    double base_calls = binned_calls(base), calls = binned_calls(calm);
    double base_share = least(share + place_error(share, base_calls),
                              1 - unlucky_calls(base_calls) / most(base_calls, 1));
    struct bounds bounds = {quantile(calm, share - place_error(share, calls)),
                            widened(pair, run, quantile(base, most(base_share, share))), 0};
    for (uint32_t i = 0; i < calm->bin_count; i++)
        bounds.calls += calm->bins[i].ns > bounds.most_ns ? calm->bins[i].count : 0;
    bounds.calls *= calm->counts.calls / most(calls, 1);
    return bounds;
}

static struct bounds sum_bounds(const struct pair *pair, const struct run_noise *run,
                                double base_ns, double base_calls, double calm_ns)
{
    return (struct bounds){calm_ns, base_calls * widened(pair, run, base_ns / most(base_calls, 1)),
                           1};
}

static struct bounds bounds_of(const struct pair *pair, const struct run_noise *run,
                               const struct row *base, const struct row *calm, enum column_id id)
{
    const struct counts *old = &base->counts, *new = &calm->counts;
    switch (id) {
    case COLUMN_TOTAL:
        return sum_bounds(pair, run, old->total_ns, old->calls, new->total_ns);
    case COLUMN_SELF:
        return sum_bounds(pair, run, old->self_ns, old->calls, new->self_ns);
    case COLUMN_MEAN:
        return (struct bounds){counts_mean_ns(new), widened(pair, run, counts_mean_ns(old)),
                               new->calls};
    case COLUMN_MAX:
        return (struct bounds){quantile(calm, 1), widened(pair, run, old->max_ns), 1};
    default:
        return percentile_bounds(pair, run, base, calm,
                                 id == COLUMN_P50   ? 0.5
                                 : id == COLUMN_P90 ? 0.9
                                                    : 0.99);
    }
}

/* The least that the row's quickest calls took without stalls. Of many that fit a time slice or
 * sleep, some had none; otherwise they had at most an even share. */
static double quickest_calm_ns(const struct pair *pair, const struct run_noise *run,
                               const struct row *row)
{
    double calls = binned_calls(row), ns = quantile(row, LEAST_SHARE);
    if (calls >= ENOUGH_CALLS && (ns < TIME_SLICE_NS || sleeps(pair->function)))
        return ns;
    double hiccup_ns = calls > unlucky_calls(calls) ? 0 : hiccup_allowance_ns(run, calls);
    return ns - (run->cpu_wait_ns + hiccup_ns) / most(calls, 1);
}

/* How many times slower the row is as a whole, or 0: its quickest calls against the other run's
 * median. Stalls in that run inflate its total and its tail, but hardly its median. */
static double whole_row_ratio(const struct pair *pair, const struct run_noise *run,
                              const struct row *base, const struct row *row)
{
    double usual_ns = quantile(base, 0.5), quickest_ns = quickest_calm_ns(pair, run, row);
    double change_ns = (quickest_ns - widened(pair, run, usual_ns)) * row->counts.calls;
    return usual_ns > 0 && change_ns >= LEAST_CHANGE_NS ? quickest_ns / usual_ns : 0;
}

/* A count of samples varies by its square root, and the processor's speed by JITTER. */
static double least_sampled_ns(const struct noise *noise, double faster_ns, double slower_ns)
{
    double samples = (faster_ns + slower_ns) / noise->sample_ns;
    double least_ns = slower_ns - 3 * square_root(samples + 1) * noise->sample_ns;
    return least_ns > faster_ns * (1 + JITTER) ? least_ns : 0;
}

/* By the allowances, which need only one run of each side. */
static double least_allowed_ns(const struct noise *noise, const struct pair *pair, enum side slower,
                               enum column_id id)
{
    enum side faster = side_opposite(slower);
    if (noise->sample_ns)
        return least_sampled_ns(noise, pair_figure(pair, faster, id),
                                pair_figure(pair, slower, id));
    const struct row *base = &pair->rows[faster];
    const struct run_noise *run = &noise->runs[slower];
    if (!base->counts.timed && id != COLUMN_TOTAL && id != COLUMN_SELF)
        return 0;
    if (waits_for_others(pair->function) &&
        run->elapsed_ns - run->cpu_wait_ns < LONGER_RUN * noise->runs[faster].elapsed_ns)
        return 0;
    struct bin bins[ROW_MOST_BINS];
    struct row calm =
        without_stalls(noise, pair, slower, usual_time_ns(base, &pair->rows[slower]), bins);
    struct bounds bounds = bounds_of(pair, run, base, &calm, id);
    /* Among a few unlike calls, a long one takes the allowance that a stalled short one needs. */
    if (columns[id].traits & IS_PERCENTILE && binned_calls(&calm) < ENOUGH_CALLS &&
        !is_a_change(bounds_of(pair, run, base, &calm, COLUMN_TOTAL)))
        return 0;
    /* The histogram is of whole calls, so it says nothing of self time. */
    double ratio = id == COLUMN_SELF ? 0 : whole_row_ratio(pair, run, base, &pair->rows[slower]);
    return most(is_a_change(bounds) ? bounds.least_ns : 0,
                least(ratio * pair_figure(pair, faster, id), pair_figure(pair, slower, id)));
}

/* Whether all of a row's calls take less than the least change, by any measure of them. */
static bool is_slight(const struct counts *counts)
{
    double longest_ns = most(counts->max_ns, counts_mean_ns(counts));
    return most(longest_ns * most(counts->calls, 1), most(counts->total_ns, counts->self_ns)) <
           LEAST_CHANGE_NS;
}

bool noise_hides_times(const struct noise *noise, const struct pair *pair)
{
    return !noise->sample_ns && !pair->of_runs[BEFORE] && !pair->of_runs[AFTER] &&
           is_slight(&pair->rows[BEFORE].counts) && is_slight(&pair->rows[AFTER].counts);
}

/* Among many rows some are apart by chance, so ranks alone decide a time only when certain. */
double noise_least(const struct noise *noise, const struct pair *pair, enum side higher,
                   enum column_id id)
{
    struct spread low, high;
    pair_spread(pair, side_opposite(higher), id, &low);
    pair_spread(pair, higher, id, &high);
    struct evidence evidence = spread_evidence(&low, &high);
    bool is_time = columns[id].unit == UNIT_NS;
    double value = spread_typical(&high, is_time);
    if (!evidence.is_apart && !evidence.is_likely)
        return 0;
    const struct counts *counts = &pair->rows[higher].counts;
    if (noise->has_sampled_blocks && counts->calls && !evidence.is_certain) {
        /* A count of blocks rests on the same samples as their bytes. */
        double unit = columns[id].unit == UNIT_BYTES ? 1 : (double)counts->bytes / counts->calls;
        value = noise_sure_bytes((uint64_t)(value * unit), true) / most(unit, 1);
        return value > spread_typical(&low, false) ? value : 0;
    }
    if (!is_time)
        return value;
    bool is_sum = id == COLUMN_TOTAL || id == COLUMN_SELF;
    double calls = is_sum || id == COLUMN_MAX ? 1 : pair->rows[higher].counts.calls;
    bool is_comparable = is_sum || pair->rows[side_opposite(higher)].counts.timed;
    if (evidence.is_certain && is_comparable &&
        is_a_change((struct bounds){value, spread_typical(&low, true) + noise->sample_ns, calls}))
        return value;
    return least_allowed_ns(noise, pair, higher, id);
}
