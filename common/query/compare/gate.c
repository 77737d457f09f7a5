#include "common/query/compare/gate.h"

#include <string.h>

struct figure gate_figure_name(enum column_id id)
{
    struct figure name = {""};
    memcpy(name.text, columns[id].name, strcspn(columns[id].name, "_"));
    return name;
}

bool gate_trips(const struct gate *gate, const struct noise *noise, const struct pair *pair)
{
    double before = (double)pair_figure(pair, BEFORE, gate->id);
    double after = (double)pair_figure(pair, AFTER, gate->id);
    double allowed = before + (gate->is_percent ? before * gate->growth / 100 : gate->growth);
    return after > allowed && (columns[gate->id].unit != UNIT_NS ||
                               noise_least_ns(noise, pair, AFTER, gate->id) > allowed);
}
