#include "cli/output/compare/gate_option.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "cli/term/message.h"
#include "common/base/quantity.h"
#include "common/query/kinds.h"

#define SPACES " \t\n"

static enum column_id find_figure(const char *name)
{
    const enum column_id *id = kinds[ROWS_CALLS].compared;
    while (*id != COLUMN_IDS && !quantity_is_word(name, gate_figure_name(*id).text) &&
           !quantity_is_word(name, columns[*id].name))
        id++;
    return quantity_is_word(name, "time") ? COLUMN_TOTAL : *id;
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
    enum unit kind = columns[gate->id].unit;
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

static bool parse_gate(struct gates *gates, char *text)
{
    char *limit = strchr(text, ':');
    if (gates->count == MOST_GATES) {
        message("--fail-on takes at most %d limits", MOST_GATES);
        return false;
    }
    if (limit)
        *limit++ = '\0';
    struct gate *gate = &gates->items[gates->count++];
    if ((gate->id = find_figure(text)) == COLUMN_IDS) {
        message("unknown figure '%s'; --fail-on takes calls, errors, bytes, total, self, mean, "
                "p50, p90, p99 and max, as in calls:+10%%,p99:+25%%",
                text);
        return false;
    }
    if (limit && parse_limit(gate, limit))
        return true;
    message("bad limit '%s' for %s; --fail-on takes a growth, as in calls:+10%%, errors:+0, "
            "bytes:+1M or total:+50ms",
            limit ?: "", gate_figure_name(gate->id).text);
    return false;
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
