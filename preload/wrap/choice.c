#include "preload/wrap/choice.h"

#include "common/settings/pattern.h"
#include "preload/budget/budget.h"
#include "preload/profile/gate.h"
#include "preload/profile/process.h"
#include "preload/profile/run_settings.h"
#include "preload/sys/layout.h"
#include "preload/wrap/blocks/allocator.h"
#include "preload/wrap/call/next.h"

enum choice { UNDECIDED, SELECTED, LEFT_OUT };

static uint8_t choices[CATALOG_COUNT];

static bool function_is_selected(enum catalog_id base)
{
    if (UNLIKELY(choices[base] == UNDECIDED)) {
        static bool has_chosen;
        if (!__atomic_exchange_n(&has_chosen, true, __ATOMIC_RELAXED))
            layout_prepare_calls();
        const struct catalog_row *row = &catalog_rows[base];
        bool has_patterns = *run_settings.only || *run_settings.trace || *run_settings.skip;
        struct pattern_subject subject = {.name = row->name,
                                          .library = has_patterns ? next_library(base) : NULL,
                                          .group = catalog_group_name(row->group)};
        bool selected = subject.group && settings_select(&run_settings, &subject);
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
    return catalog_acts(row, ALWAYS_LEARNT) || (catalog_acts(row, ON_HOLDS) && locks_are_tracked());
}

static bool may_wait_for_lock(const struct catalog_row *row)
{
    return row->flags & OP_ACQUIRES && row->effect != DOES_TRYLOCK;
}

static enum gate_mode mode_for(const struct catalog_row *row, bool selected, bool is_spared)
{
    if (is_spared && (may_wait_for_lock(row) || row->effect == DOES_UNLOCK))
        return GATE_WAITS;
    if (selected)
        return GATE_FAST;
    return gate_detours & DETOUR_LOG || needs_bookkeeping(row) ? GATE_GENERAL : GATE_SKIP;
}

bool choice_selects(enum catalog_id symbol)
{
    enum catalog_id base = catalog_rows[symbol].base;
    bool selected = function_is_selected(base), is_spared = selected && budget_stops_counting(base);
    if (UNLIKELY(is_spared))
        selected = may_wait_for_lock(&catalog_rows[base]);
    if (LIKELY(gate.modes[symbol] != GATE_UNSET) || !next_of(symbol))
        return selected;
    if (run_settings.heap)
        allocator_follow();
    gate_set_mode(symbol, mode_for(&catalog_rows[base], selected, is_spared));
    if (!selected && catalog_rows[base].flags & OP_KERNEL_IO)
        process_self->skips_io = true;
    return selected;
}
