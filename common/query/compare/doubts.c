#include "common/query/compare/doubts.h"

#include <string.h>

#include "common/query/kinds.h"
#include "common/query/where.h"

/* The gaps that leave a gate without its data. */
static const struct blind_spot {
    const char *kind, *subject; /* NULL for any subject */
    unsigned by;                /* it matters with any of these dimensions; 0 for always */
    bool spoils_run_figures;
    const char *effect;
} blind_spots[] = {
    {"profile-full", NULL, 0, false, "filled up, so calls are missing from its rows"},
    {"unwritten-counts", NULL, 0, true, "lacks its latest counts"},
    {"no-history", NULL, 0, false, "lacks some of its history"},
    {"folded-detail", "history", BY_SITE | BY_MODULE | BY_FILE | BY_FOLDER | BY_LOCK | BY_STACK,
     false, "had too many different calls in an interval to keep apart"},
    {"missing-ranks", NULL, 0, true, "lacks some ranks of its job"},
    {"folded-detail", "files", BY_FILE | BY_FOLDER, false, "had too many files to keep apart"},
    {"folded-detail", "locks", BY_LOCK, false, "had too many locks to keep apart"},
    {"folded-detail", "stacks", BY_STACK, false, "had too many stacks to keep apart"},
    {"folded-detail", "sites", BY_SITE | BY_FILE | BY_FOLDER | BY_LOCK, false,
     "had no room for all its sites"},
    {"folded-detail", "parents", BY_PARENT | BY_SITE | BY_FILE | BY_FOLDER | BY_LOCK, false,
     "had no room for its whole call tree"},
};

static const char *gap_effect(const struct report *report, const struct gate *gate)
{
    /* A condition on a key misses the calls that have lost it. */
    const struct call_filter *filter = report->request.filter;
    unsigned by = report->request.by | (filter ? filter->by : 0);
    LIST_EACH (const struct gap, gap, &report->gaps.entries) {
        for (size_t i = 0; i < sizeof blind_spots / sizeof *blind_spots; i++) {
            const struct blind_spot *spot = &blind_spots[i];
            if (!strcmp(gap->kind, spot->kind) &&
                (!spot->subject || !strcmp(gap->subject, spot->subject)) &&
                (!spot->by || spot->by & by) && (!gate->of_run || spot->spoils_run_figures))
                return spot->effect;
        }
    }
    return NULL;
}

static bool has_partial_rows(const struct report *report)
{
    TABLE_EACH (row, &report->table) {
        if (row->counts.is_partial)
            return true;
    }
    return false;
}

static const char *why_blind(struct names *names, const struct report *report,
                             const struct gate *gate)
{
    const char *effect = gap_effect(report, gate);
    if (effect)
        return effect;
    const struct report_request *request = &report->request;
    if (gate->is_implied && (request->only || request->skip || request->filter))
        return "is narrowed to some calls";
    if (gate->of_run)
        return gate->of_run->why_unknown(report);
    const char *noun = kind_of(report)->noun;
    if (!column_is_of(gate->id, report->request.kind))
        return names_format(names, "is read as rows of %s, which have no %s to compare", noun,
                            gate_name(gate).text);
    if (column_is_beyond_history(request, gate->id))
        return "is read by interval, and the history keeps no percentiles";
    if (!report->table.rows.entries.count || !kind_recorded(report))
        return names_format(names, "has no %s%s, so there is nothing to compare", noun,
                            kind_recorded(report) ? " that match --only, --skip and --where" : "");
    if (has_partial_rows(report))
        return "has counts that its budget cut short; leave those out with --only or --skip";
    return gate_unit(gate) == UNIT_NS && !kind_has_times(report) ? "was recorded with --timing off"
                                                                 : NULL;
}

static uint64_t untraced_programs(const struct report *report)
{
    uint64_t count = 0;
    LIST_EACH (const struct gap, gap, &report->gaps.entries)
        count += !strcmp(gap->kind, "untraced-process");
    return count;
}

/* The work of a program that can no longer be traced would look like work saved. */
static bool sees_less(const struct report *report, const struct runs *old)
{
    for (size_t i = 0; i < old->count; i++) {
        if (untraced_programs(old->reports[i]) >= untraced_programs(report))
            return false;
    }
    return true;
}

static bool has_wanted_row(const struct runs *runs)
{
    for (size_t i = 0; i < runs->count; i++) {
        TABLE_EACH (row, &runs->reports[i]->table) {
            if (where_keeps_row(runs->reports[i], row))
                return true;
        }
    }
    return false;
}

static const char *doubt_of(struct names *names, const struct runs sides[SIDES],
                            const struct gate *gate)
{
    for (enum side side = 0; side < SIDES; side++) {
        for (size_t i = 0; i < sides[side].count; i++) {
            const struct report *report = sides[side].reports[i];
            const char *why = why_blind(names, report, gate);
            if (!why && side == AFTER && sees_less(report, &sides[BEFORE]))
                why = "has more untraced programs than the old side";
            if (why)
                return names_format(names, "%s:%s cannot be judged: %s %s", gate_name(gate).text,
                                    gate->limit, report->path, why);
        }
    }
    if (gate->of_run || has_wanted_row(&sides[BEFORE]) || has_wanted_row(&sides[AFTER]))
        return NULL;
    return names_format(names, "%s:%s cannot be judged: no row of any run matches --where",
                        gate_name(gate).text, gate->limit);
}

struct list doubts_find(const struct runs sides[SIDES], struct gates *gates)
{
    struct names *names = &sides[AFTER].reports[0]->names;
    struct list doubts = {0};
    for (struct gate *gate = gates->items; gate != gates->items + gates->count; gate++) {
        const char *doubt = doubt_of(names, sides, gate);
        gate->is_doubted = doubt;
        if (doubt && !gate->is_implied)
            list_add(&doubts, names->pool, doubt);
    }
    return doubts;
}
