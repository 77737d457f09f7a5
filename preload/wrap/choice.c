#include "preload/wrap/choice.h"

#include "common/pattern.h"
#include "preload/core/gate.h"
#include "preload/core/process.h"
#include "preload/core/runtime.h"
#include "preload/wrap/next.h"

enum choice { UNDECIDED, SELECTED, LEFT_OUT };

static uint8_t choices[CATALOG_COUNT];

static bool function_is_selected(enum catalog_id base)
{
    if (UNLIKELY(choices[base] == UNDECIDED)) {
        const struct catalog_row *row = &catalog_rows[base];
        struct pattern_subject subject = {.name = row->name,
                                          .library = next_library(base),
                                          .group = catalog_group_name(row->group)};
        bool selected = subject.group && settings_select(&runtime_settings, &subject);
        choices[base] = selected ? SELECTED : LEFT_OUT;
    }
    return choices[base] == SELECTED;
}

static bool locks_are_tracked(void)
{
    for (unsigned id = 0; id < CATALOG_COUNT; id++)
        if (catalog_rows[id].flags & OP_ACQUIRES && function_is_selected(id))
            return true;
    return false;
}

static bool needs_bookkeeping(const struct catalog_row *row)
{
    if (row->effect == DOES_UNLOCK || row->effect == DOES_CONDITION_WAIT)
        return locks_are_tracked();
    return row->effect > DOES_CONDITION_WAIT;
}

static enum gate_mode mode_for(const struct catalog_row *row, bool selected)
{
    if (selected)
        return GATE_FAST;
    return gate_detours & DETOUR_LOG || needs_bookkeeping(row) ? GATE_GENERAL : GATE_SKIP;
}

bool choice_selects(enum catalog_id symbol)
{
    enum catalog_id base = catalog_rows[symbol].base;
    bool selected = function_is_selected(base);
    if (LIKELY(gate.modes[symbol] != GATE_UNSET) || !next_of(symbol))
        return selected;
    gate_set_mode(symbol, mode_for(&catalog_rows[base], selected));
    if (!selected && catalog_rows[base].flags & OP_KERNEL_IO)
        process_self->skips_io = true;
    return selected;
}
