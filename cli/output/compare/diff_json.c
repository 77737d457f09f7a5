#include "cli/output/compare/diff_json.h"

#include "cli/output/json.h"

enum { SCHEMA = 1 };

static void print(struct text *out, const char *before, struct json_object *value)
{
    text_add(out, before);
    text_add(out, json_object_to_json_string_ext(value, JSON_C_TO_STRING_NOSLASHESCAPE));
    json_object_put(value);
}

static struct json_object *keys_json(const struct diff *diff, const struct pair *pair)
{
    struct json_object *object = json_object_new_object();
    for (enum column_id id = 0; (int)id < KEY_COLUMNS; id++) {
        const char *key = pair->keys[id];
        if (pairs_show_key(id) && column_is_present(diff->reports[AFTER], id))
            json_object_object_add(object, columns[id].name,
                                   key && !unit_is_text(columns[id].unit) ? json_tokener_parse(key)
                                                                          : json_text(key));
    }
    return object;
}

static struct json_object *side_json(const struct kind *kind, const struct pair *pair,
                                     enum side side)
{
    if (!pair_is_on(pair, side))
        return NULL;
    struct json_object *object = json_object_new_object();
    for (const enum column_id *id = kind->compared; *id != COLUMN_IDS; id++)
        json_object_object_add(object, columns[*id].name,
                               json_object_new_uint64(pair_figure(pair, side, *id)));
    json_object_object_add(object, "estimated",
                           json_object_new_boolean(pair->rows[side].counts.estimated));
    return object;
}

static struct json_object *row_json(const struct diff *diff, const struct change *change)
{
    const struct kind *kind = kind_of(diff->reports[AFTER]);
    struct json_object *row = keys_json(diff, change->pair), *changed = json_object_new_array();
    for (enum side side = 0; side < SIDES; side++)
        json_object_object_add(row, side_name(side), side_json(kind, change->pair, side));
    for (const enum column_id *id = kind->compared; *id != COLUMN_IDS; id++) {
        if (change->figures >> *id & 1)
            json_object_array_add(changed, json_text(columns[*id].name));
    }
    json_object_object_add(row, "changed", changed);
    return row;
}

static struct json_object *regression_json(const struct diff *diff,
                                           const struct regression *regression)
{
    const struct run_change *run = regression->run;
    struct json_object *object = run ? json_object_new_object() : keys_json(diff, regression->pair);
    enum column_id id = regression->gate->id;
    if (run)
        json_object_object_add(object, "name", json_text("(run)"));
    json_object_object_add(object, "figure", json_text(run ? run->figure->key : columns[id].name));
    for (enum side side = 0; side < SIDES; side++) {
        uint64_t value = run ? run->typical[side] : pair_figure(regression->pair, side, id);
        json_object_object_add(object, side_name(side), json_object_new_uint64(value));
    }
    json_object_object_add(object, "limit", json_text(regression->gate->limit));
    return object;
}

static struct json_object *run_change_json(const struct run_change *change)
{
    struct json_object *object = json_object_new_object();
    for (enum side side = 0; side < SIDES; side++) {
        struct json_object *runs = json_object_new_array();
        for (size_t i = 0; i < change->spreads[side].count; i++)
            json_object_array_add(runs, json_object_new_uint64(change->spreads[side].values[i]));
        json_object_object_add(object, side_name(side),
                               json_object_new_uint64(change->typical[side]));
        json_object_object_add(object, side == BEFORE ? "old_runs" : "new_runs", runs);
    }
    json_object_object_add(object, "changed", json_object_new_boolean(change->has_changed));
    return object;
}

static struct json_object *run_json(const struct diff *diff)
{
    struct json_object *run = json_object_new_object();
    LIST_EACH (const struct run_change, change, &diff->run_changes)
        json_object_object_add(run, change->figure->key, run_change_json(change));
    return run;
}

static struct json_object *doubts_json(const struct diff *diff)
{
    struct json_object *doubts = json_object_new_array();
    LIST_EACH (const char, doubt, &diff->doubts)
        json_object_array_add(doubts, json_text(doubt));
    return doubts;
}

static struct json_object *gaps_json(const struct diff *diff)
{
    struct json_object *gaps = json_object_new_object();
    for (enum side side = 0; side < SIDES; side++) {
        struct json_object *details = json_report_details(diff->reports[side]);
        json_object_object_add(gaps, side_name(side),
                               json_object_get(json_object_object_get(details, "gaps")));
        json_object_put(details);
    }
    return gaps;
}

void diff_print_json(const struct diff *diff, struct text *out)
{
    text_format(out, "{\"schema\":%d,\n\"rows\":[", SCHEMA);
    for (size_t i = 0; i < diff->changes.count; i++)
        print(out, i ? ",\n" : "\n", row_json(diff, diff->changes.items[i]));
    text_add(out, "],\n\"regressions\":[");
    for (size_t i = 0; i < diff->regressions.count; i++)
        print(out, i ? ",\n" : "\n", regression_json(diff, diff->regressions.items[i]));
    print(out, "],\n\"run\":", run_json(diff));
    print(out, ",\n\"undecided\":", doubts_json(diff));
    print(out, ",\n\"gaps\":", gaps_json(diff));
    text_add(out, "}\n");
}
