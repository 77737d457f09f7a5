#include "preload/profile/gate.h"

struct gate gate;
uint32_t gate_detours;

void gate_set_detour(enum gate_detour reason, bool on)
{
    uint32_t before = on ? __atomic_fetch_or(&gate_detours, reason, __ATOMIC_SEQ_CST)
                         : __atomic_fetch_and(&gate_detours, ~reason, __ATOMIC_SEQ_CST);
    if (((before & reason) != 0) == on)
        return;
    for (unsigned symbol = 0; symbol < CATALOG_COUNT; symbol++)
        __atomic_store_n(&gate.modes[symbol], GATE_UNSET, __ATOMIC_RELAXED);
    __atomic_store_n(&gate.fast, gate.ready && !gate_detours, __ATOMIC_SEQ_CST);
}

static bool is_detoured(unsigned symbol)
{
    uint32_t common = DETOUR_LOG | DETOUR_CLOCK | DETOUR_STACKS | DETOUR_BARE;
    uint32_t own = DETOUR_GROUP << catalog_rows[catalog_rows[symbol].base].group;
    return __atomic_load_n(&gate_detours, __ATOMIC_SEQ_CST) & (common | own);
}

void gate_set_mode(unsigned symbol, enum gate_mode mode)
{
    bool is_inline = mode == GATE_FAST || mode == GATE_WAITS;
    if (is_inline && is_detoured(symbol))
        mode = GATE_GENERAL;
    /* Sequentially consistent with gate_set_detour(): one of the two sees the other's store. */
    __atomic_store_n(&gate.modes[symbol], mode, __ATOMIC_SEQ_CST);
    if (is_inline && mode != GATE_GENERAL && is_detoured(symbol))
        __atomic_store_n(&gate.modes[symbol], GATE_UNSET, __ATOMIC_RELAXED);
}
