#include "cli/output/compare/gate_option.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "cli/term/message.h"
#include "common/base/quantity.h"
#include "common/query/kinds.h"

#define SPACES " \t\n"

static bool is_called(const char *name, const struct gate *gate)
{
    return quantity_is_word(name, gate_name(gate).text) ||
           quantity_is_word(name, gate->of_run ? gate->of_run->key : columns[gate->id].name);
}

static bool is_compared(enum column_id wanted)
{
    for (const struct kind *kind = kinds; kind != kinds + ROW_KINDS; kind++) {
        for (const enum column_id *id = kind->compared; *id != COLUMN_IDS; id++) {
            if (*id == wanted)
                return true;
        }
    }
    return false;
}

/* Sets the gate's figure. Without one of that name, `known` lists them all. */
static bool find_figure(struct gate *gate, const char *name, struct text *known)
{
    for (gate->of_run = run_figures; gate->of_run->name; gate->of_run++) {
        if (is_called(name, gate))
            return true;
        text_format(known, "%s, ", gate_name(gate).text);
    }
    gate->of_run = NULL;
    for (gate->id = 0; gate->id < COLUMN_IDS; gate->id++) {
        if (!is_compared(gate->id))
            continue;
        if (is_called(name, gate))
            return true;
        text_format(known, "%s, ", gate_name(gate).text);
    }
    return false;
}

static bool parse_limit(struct gate *gate, const char *limit)
{
    limit += strspn(limit, SPACES);
    limit += *limit == '+';
    limit += strspn(limit, SPACES);
    const char *unit = limit + strspn(limit, "0123456789.");
    if ((gate->is_percent = quantity_is_word(unit, "%"))) {
        char *end;
        gate->growth = strtod(limit, &end);
        snprintf(gate->limit, sizeof gate->limit, "+%g%%", gate->growth);
        return end == unit && unit != limit;
    }
    uint64_t amount = 0;
    enum unit kind = gate_unit(gate);
    bool valid = kind == UNIT_NS      ? quantity_ns(limit, &amount)
                 : kind == UNIT_BYTES ? quantity_bytes(limit, &amount)
                                      : quantity_count(limit, &amount);
    gate->growth = (double)amount;
    snprintf(gate->limit, sizeof gate->limit, "+%.30s",
             kind == UNIT_NS      ? DURATION(amount)
             : kind == UNIT_BYTES ? BYTES(amount)
                                  : COUNT(amount));
    return valid;
}

static bool add_gate(struct gates *gates, const char *name, const char *limit)
{
    if (gates->count == MOST_GATES) {
        message("--fail-on takes at most %d limits", MOST_GATES);
        return false;
    }
    struct gate *gate = &gates->items[gates->count++];
    TEXT_LOCAL(known, 256);
    if (!find_figure(gate, name, &known)) {
        message("unknown figure '%s'; --fail-on takes %sas in cpu:+10%%,calls:+10%%", name,
                known.bytes);
        return false;
    }
    if (limit && parse_limit(gate, limit))
        return true;
    message("bad limit '%s' for %s; --fail-on takes a growth, as in calls:+10%%, errors:+0, "
            "bytes:+1M or total:+50ms",
            limit ?: "", gate_name(gate).text);
    return false;
}

/* Who limits `time` also means the time that no call accounts for. */
static bool parse_gate(struct gates *gates, char *text)
{
    char *limit = strchr(text, ':');
    if (limit)
        *limit++ = '\0';
    if (!quantity_is_word(text, "time"))
        return add_gate(gates, text, limit);
    if (!add_gate(gates, "total", limit) || !add_gate(gates, "elapsed", limit))
        return false;
    gates->items[gates->count - 1].is_implied = true;
    return true;
}

bool gates_parse(struct gates *gates, const char *list)
{
    size_t before = gates->count;
    char *copy = strdupa(list);
    for (char *text; (text = strsep(&copy, ","));) {
        text += strspn(text, SPACES);
        if (*text && !parse_gate(gates, text))
            return false;
    }
    if (gates->count == before)
        message("--fail-on is empty; it takes limits such as calls:+10%%,p99:+25%%");
    return gates->count > before;
}
