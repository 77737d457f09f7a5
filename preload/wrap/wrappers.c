/* The exported wrappers, one for each row of the catalog. */
#include "preload/core/fast.h"
#include "preload/core/runtime.h"
#include "preload/wrap/call.h"
#include "preload/wrap/locks.h"
#include "preload/wrap/next.h"
#include "preload/wrap/result.h"

/* A second copy of the rows, which exists only while compiling: every use of it is a constant. */
static const struct catalog_row rows[] = {
#define CALL(...) CATALOG_ROW(__VA_ARGS__),
#define ALIAS(...) CATALOG_ALIAS(__VA_ARGS__),
#include "common/catalog.def"
};

typedef long short_function(long a, long b, long c);

/* The inline path, for functions that take nanoseconds and at most three arguments. */
INLINE long call_inline(enum catalog_id symbol, long a, long b, long c, uintptr_t site,
                        uintptr_t position)
{
    const struct catalog_row *row = &rows[symbol];
    bool acquires = row->flags & OP_ACQUIRES;
    struct probe_call call = {.op = symbol,
                              .site = site,
                              .position = position,
                              .subject = row->arguments[0] >= ARG_MUTEX ? (uint64_t)a : 0};
    struct probe_token token;
    if (UNLIKELY((acquires && lock_state_before(row, a) != LOCK_FREE) || !fast_enter(call, &token)))
        return wrap_general(a, b, c, 0, 0, 0, symbol, NULL, site, position);

    long value = ((short_function *)op_definitions[symbol])(a, b, c);

    uint64_t end_ticks;
    if (UNLIKELY(!result_is_success(row->result, value) ||
                 (acquires && lock_had_to_queue(row, a)) ||
                 !fast_leave(position, result_block_bytes(row, (long[]){a, b, c}), &end_ticks)))
        return wrap_resume(a, b, c, value, symbol, token, position);
    if (acquires)
        holds_add((struct profile_hold){(uint64_t)a, end_ticks, runtime_ref(token.record),
                                        holds_weight(token.record)});
    else if (row->effect == DOES_UNLOCK && LIKELY(holds_any()))
        holds_release((uint64_t)a, token.start_ticks);
    return value;
}

INLINE long call_recorded(enum catalog_id symbol, WORDS, uintptr_t site, uintptr_t position)
{
    const struct catalog_row *row = &rows[symbol];
    if (row->flags & OP_NEVER_BLOCKS && LIKELY(gate.modes[symbol] == GATE_FAST && !gate_paused()))
        return call_inline(symbol, a, row->arguments[1] ? b : 0, row->arguments[2] ? c : 0, site,
                           position);
    return wrap_general(a, b, c, d, e, f, symbol, NULL, site, position);
}

/* Whether there is nothing to do but to call the real function. */
INLINE bool passes_through(enum catalog_id symbol)
{
    enum catalog_effect effect = rows[rows[symbol].base].effect;
    uint8_t mode = gate.modes[symbol];
    if (mode != GATE_FAST)
        return mode == GATE_SKIP;
    return effect <= DOES_CONDITION_WAIT && UNLIKELY(gate_paused()) &&
           (effect < DOES_UNLOCK || !holds_any());
}

#define WRAPPER(name)                                                                              \
    EXPORT long wrap_##name(WORDS) __asm__(#name);                                                 \
    long wrap_##name(WORDS)                                                                        \
    {                                                                                              \
        if (passes_through(CATALOG_##name))                                                        \
            return ((wrap_function *)op_definitions[CATALOG_##name])(a, b, c, d, e, f);            \
        return call_recorded(CATALOG_##name, a, b, c, d, e, f, WRAP_SITE(), ARCH_CALL_POSITION()); \
    }
#define CALL(group, name, ...) WRAPPER(name)
#define ALIAS(name, ...) WRAPPER(name)
#define OWN_CALL(...)
#define OWN_ALIAS(...)
#include "common/catalog.def"

static void *old_definition(void **known, enum catalog_id symbol, const char *version)
{
    const char *library;
    if (!*known)
        *known = elf_find_next(catalog_rows[symbol].name, version, &library);
    return *known;
}

#define OLD(name, version)                                                                         \
    __asm__(".symver wrap_old_" #name ", " #name "@" version);                                     \
    EXPORT long wrap_old_##name(WORDS)                                                             \
    {                                                                                              \
        static void *known;                                                                        \
        return wrap_general(a, b, c, d, e, f, CATALOG_##name,                                      \
                            old_definition(&known, CATALOG_##name, version), WRAP_SITE(),          \
                            ARCH_CALL_POSITION());                                                 \
    }
#include "old_versions.def"
