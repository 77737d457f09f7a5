#include "common/query/compare/gate.h"

#include <string.h>

struct figure gate_name(const struct gate *gate)
{
    const char *whole = gate->of_run ? gate->of_run->name : columns[gate->id].title ?: columns[gate->id].name;
    struct figure name = {""};
    memcpy(name.text, whole, strcspn(whole, "_"));
    return name;
}

double gate_allows(const struct gate *gate, uint64_t before)
{
    return (double)before + (gate->is_percent ? (double)before * gate->growth / 100 : gate->growth);
}

bool gate_trips(const struct gate *gate, const struct noise *noise, const struct pair *pair)
{
    if (gate->of_run)
        return false;
    double allowed = gate_allows(gate, pair_figure(pair, BEFORE, gate->id));
    return (double)pair_figure(pair, AFTER, gate->id) > allowed &&
           noise_least(noise, pair, AFTER, gate->id) > allowed;
}
