#include "cli/output/compare/diff_json.h"

#include "cli/output/json_details.h"

enum { SCHEMA = 1 };

static void print(struct text *out, const char *before, struct json_object *value)
{
    text_add(out, before);
    json_write(out, value);
}

/* Each is followed by a comma. */
static void write_keys(struct text *out, const struct diff *diff, const struct pair *pair)
{
    for (enum column_id id = 0; (int)id < KEY_COLUMNS; id++) {
        const char *key = pair->keys[id];
        if (!pairs_show_key(id) || !column_is_present(diff->reports[AFTER], id))
            continue;
        json_write_text(out, columns[id].name);
        EMIT_LITERAL(out, ":");
        if (key && !unit_is_text(columns[id].unit))
            text_add(out, key);
        else
            json_write_text(out, key);
        EMIT_LITERAL(out, ",");
    }
}

static void write_name(struct text *out, const char *before, const char *name)
{
    text_add(out, before);
    json_write_text(out, name);
}

static void write_side(struct text *out, struct emit_memory *memory, const struct kind *kind,
                       const struct pair *pair, enum side side)
{
    if (!pair_is_on(pair, side)) {
        EMIT_LITERAL(out, "null");
        return;
    }
    const struct counts *counts = &pair->rows[side].counts;
    for (const enum column_id *id = kind->compared; *id != COLUMN_IDS; id++) {
        write_name(out, id == kind->compared ? "{" : ",", columns[*id].name);
        json_write_cell(out, memory, &(struct emit_label){":", 1}, columns[*id].unit,
                        (struct cell){column_is_unmeasured(counts, *id),
                                      .number = pair_figure(pair, side, *id)});
    }
    EMIT_LITERAL(out, ",\"estimated\":");
    text_add(out, counts->estimated ? "true}" : "false}");
}

static void write_row(struct text *out, struct emit_memory *memory, const struct diff *diff,
                      const struct change *change)
{
    const struct kind *kind = kind_of(diff->reports[AFTER]);
    EMIT_LITERAL(out, "{");
    write_keys(out, diff, match_pair(change->match));
    for (enum side side = 0; side < SIDES; side++) {
        write_name(out, "", side_name(side));
        EMIT_LITERAL(out, ":");
        write_side(out, memory, kind, match_pair(change->match), side);
        EMIT_LITERAL(out, ",");
    }
    EMIT_LITERAL(out, "\"changed\":[");
    const char *before = "";
    for (const enum column_id *id = kind->compared; *id != COLUMN_IDS; id++) {
        if (change->figures >> *id & 1) {
            write_name(out, before, columns[*id].name);
            before = ",";
        }
    }
    EMIT_LITERAL(out, "]}");
}

static void write_regression(struct text *out, const struct diff *diff,
                             const struct regression *regression)
{
    const struct run_change *run = regression->run;
    enum column_id id = regression->gate->id;
    text_add(out, run ? "{\"name\":\"(run)\"," : "{");
    if (!run)
        write_keys(out, diff, match_pair(regression->match));
    write_name(out, "\"figure\":", run ? run->figure->key : columns[id].name);
    for (enum side side = 0; side < SIDES; side++)
        text_format(out, ",\"%s\":%lu", side_name(side),
                    run ? run->typical[side]
                        : pair_figure(match_pair(regression->match), side, id));
    write_name(out, ",\"limit\":", regression->gate->limit);
    EMIT_LITERAL(out, "}");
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
    struct emit_memory memory = {0};
    text_format(out, "{\"schema\":%d,\n\"rows\":[", SCHEMA);
    for (size_t i = 0; i < diff->changes.count; i++) {
        text_add(out, i ? ",\n" : "\n");
        write_row(out, &memory, diff, diff->changes.items[i]);
    }
    text_add(out, "],\n\"regressions\":[");
    for (size_t i = 0; i < diff->regressions.count; i++) {
        text_add(out, i ? ",\n" : "\n");
        write_regression(out, diff, diff->regressions.items[i]);
    }
    print(out, "],\n\"run\":", run_json(diff));
    print(out, ",\n\"undecided\":", doubts_json(diff));
    print(out, ",\n\"gaps\":", gaps_json(diff));
    text_add(out, "}\n");
}
