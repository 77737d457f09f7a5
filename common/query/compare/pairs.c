#include "common/query/compare/pairs.h"

#include <string.h>

#include "common/base/recycler.h"
#include "common/query/where.h"

/* A row of one of the runs. */
struct member {
    const struct member *earlier;
    uint32_t index; /* in its table */
    uint16_t run, side;
};

struct matcher {
    struct runs sides[SIDES];
    struct match_keys keys;
    struct map matches; /* each entry is the texts of the keys that are used, and a struct match */
    const struct match *shown;
    struct pair pair;      /* of `shown` */
    struct recycler space; /* for its bins and runs */
};

bool pairs_show_key(enum column_id id)
{
    return matching_uses(ACROSS_RUNS, id) || id == COLUMN_SOURCE;
}

static struct match *match_after(const struct matcher *matcher, const char **texts)
{
    return (struct match *)(texts + matcher->keys.used.count);
}

/* What matching needs of a row, while its place in the map is being fetched. */
struct arrival {
    const char *texts[KEY_COLUMNS];
    uint64_t timed;
    bool is_wanted;
};

static void add_member(struct matcher *matcher, struct member *member,
                       const struct arrival *arrival)
{
    size_t size = matcher->keys.used.count * sizeof *arrival->texts;
    struct match *match = match_after(matcher, map_get(&matcher->matches, matcher->keys.model->pool,
                                                       arrival->texts, size, size + sizeof *match));
    member->earlier = match->last;
    *match = (struct match){matcher, member,
                            (uint32_t)least_of(match->timed + arrival->timed, UINT32_MAX),
                            match->is_wanted || arrival->is_wanted};
}

static void add_run(struct matcher *matcher, enum side side, size_t run)
{
    enum { AHEAD = 8 };
    struct report *report = matcher->sides[side].reports[run];
    size_t count = report->table.rows.entries.count;
    struct member *members = pool_take(matcher->keys.model->pool, count * sizeof *members);
    struct arrival arrivals[AHEAD];
    match_keys_begin_run(&matcher->keys, report);
    for (size_t i = 0; i < count + AHEAD; i++) {
        struct arrival *arrival = &arrivals[i % AHEAD];
        if (i >= AHEAD)
            add_member(matcher, &members[i - AHEAD], arrival);
        if (i >= count)
            continue;
        const struct row *row = table_row(&report->table, i);
        members[i] = (struct member){NULL, (uint32_t)i, (uint16_t)run, (uint16_t)side};
        match_keys_find(&matcher->keys, row, arrival->texts);
        map_prefetch(&matcher->matches, arrival->texts,
                     matcher->keys.used.count * sizeof *arrival->texts);
        arrival->timed = row->counts.timed;
        arrival->is_wanted = where_keeps_row(report, row);
    }
}

struct list pairs_match(const struct runs sides[SIDES], enum matching matching)
{
    const struct report *model = sides[AFTER].reports[0];
    struct matcher *matcher = pool_take(model->pool, sizeof *matcher);
    memcpy(matcher->sides, sides, sizeof matcher->sides);
    matcher->space.lender = model->pool;
    match_keys_start(&matcher->keys, sides, matching);
    map_reserve(&matcher->matches, model->pool, model->table.rows.entries.count);
    for (enum side side = 0; side < SIDES; side++) {
        for (size_t run = 0; run < sides[side].count; run++)
            add_run(matcher, side, run);
    }
    struct list wanted = matcher->matches.entries;
    wanted.count = 0;
    LIST_EACH (void, texts, &matcher->matches.entries) {
        struct match *match = match_after(matcher, texts);
        if (match->is_wanted)
            wanted.items[wanted.count++] = match;
    }
    return wanted;
}

/* Members come last first, and of two lines with equal weights the first is shown. */
static void note_source(struct pair *pair, uint64_t *heaviest, const struct row *row)
{
    const char **source = &pair->keys[COLUMN_SOURCE];
    uint64_t weight = row->counts.calls ?: row->counts.self_ns;
    pair->has_more_sources |= *source && strcmp(*source, row->key.source) != 0;
    if (weight >= *heaviest) {
        *source = row->key.source;
        *heaviest = weight;
    }
}

static void add_members(struct pair *pair, const struct match *match, struct pool *pool)
{
    const struct matcher *matcher = match->matcher;
    uint64_t heaviest = 0;
    for (const struct member *member = match->last; member; member = member->earlier) {
        enum side side = member->side;
        const struct row *row =
            table_row(&matcher->sides[side].reports[member->run]->table, member->index);
        struct row *sum =
            pair->of_runs[side] ? &pair->of_runs[side][member->run] : &pair->rows[side];
        pair->function = pair->function ?: row->key.function;
        if (matcher->keys.matching == ACROSS_RUNS && side == AFTER && row->key.source)
            note_source(pair, &heaviest, row);
        counts_add(&sum->counts, &row->counts);
        for (uint32_t i = 0; i < row->bin_count; i++)
            row_add_bin(sum, pool, row->bins[i].ns, row->bins[i].count);
    }
}

static void choose_typical_row(struct pair *pair, enum side side)
{
    uint64_t total_ns = pair_figure(pair, side, COLUMN_TOTAL);
    for (size_t i = 0; i < pair->run_counts[side]; i++) {
        const struct row *row = &pair->of_runs[side][i];
        if (column_figure(row, COLUMN_TOTAL) == total_ns && !pair->rows[side].counts.calls)
            pair->rows[side] = *row;
    }
}

struct pair *match_unfold(const struct match *match)
{
    struct matcher *matcher = match->matcher;
    struct pool *pool = recycler_empty(&matcher->space);
    struct pair *pair = memset(&matcher->pair, 0, sizeof *pair);
    const struct column_list *used = &matcher->keys.used;
    const char *const *texts = (const char *const *)match - used->count;
    for (size_t i = 0; i < used->count; i++)
        pair->keys[used->ids[i]] = texts[i];
    for (enum side side = 0; side < SIDES; side++) {
        size_t count = pair->run_counts[side] = matcher->sides[side].count;
        if (count > 1)
            pair->of_runs[side] = pool_take(pool, count * sizeof(struct row));
    }
    add_members(pair, match, pool);
    for (enum side side = 0; side < SIDES; side++) {
        if (pair->of_runs[side])
            choose_typical_row(pair, side);
    }
    matcher->shown = NULL;
    return pair;
}

const struct pair *match_pair(const struct match *match)
{
    if (match->matcher->shown != match)
        match_unfold(match);
    match->matcher->shown = match;
    return &match->matcher->pair;
}

static uint64_t figure_of(const struct row *row, enum column_id id)
{
    return column_figure(row, id) - (id == COLUMN_ERRORS ? row->counts.retries : 0);
}

void pair_spread(const struct pair *pair, enum side side, enum column_id id, struct spread *spread)
{
    const struct row *rows = pair->of_runs[side] ?: &pair->rows[side];
    spread->count = 0;
    for (size_t i = 0; i < (pair->of_runs[side] ? pair->run_counts[side] : 1); i++)
        spread_add(spread, figure_of(&rows[i], id));
}

uint64_t pair_figure(const struct pair *pair, enum side side, enum column_id id)
{
    if (!pair->of_runs[side])
        return figure_of(&pair->rows[side], id);
    struct spread spread;
    pair_spread(pair, side, id, &spread);
    return spread_typical(&spread, columns[id].unit == UNIT_NS);
}

bool pair_is_on(const struct pair *pair, enum side side)
{
    bool is_on = pair->rows[side].counts.calls;
    for (size_t i = 0; pair->of_runs[side] && i < pair->run_counts[side]; i++)
        is_on |= pair->of_runs[side][i].counts.calls != 0;
    return is_on;
}
