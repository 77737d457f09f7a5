#include "preload/annotate/span.h"

#include "preload/annotate/misuse.h"
#include "preload/profile/clock.h"
#include "preload/profile/gap.h"
#include "preload/profile/gate.h"
#include "preload/record/probe.h"
#include "preload/record/probe_call.h"
#include "preload/runtime/runtime.h"

/* Open ranges are kept in tables of growing size: the segments of one array. A range takes the
 * first table in which the slot for its id is free, so memory follows the number that are open. */
enum { SPAN_TABLES = 17 };
#define SPAN_TAKEN UINT64_MAX

struct span {
    uint64_t key; /* 0 when free, and SPAN_TAKEN while it is being filled or emptied */
    const struct name *name;
    const uint32_t *process;
    uint64_t start_ticks;
    uintptr_t site;
};

static struct segments spans;
static uint32_t table_count;
static uint64_t last_id, unkept;

static bool recording(void)
{
    return range_enabled() && runtime_ready() && !gate_paused();
}

static void count_span(const struct name *name, uintptr_t site, uintptr_t position,
                       uint64_t start_ticks)
{
    struct probe_call call = {
        .op = name->id, .extent = EXTENT_FLOATING, .site = site, .position = position};
    if (runtime_ready())
        probe_span(&call, start_ticks, start_ticks ? clock_now() : 0);
}

void span_mark(const struct name *name, struct origin origin)
{
    if (name && range_enabled())
        count_span(name, origin.site, origin.position, 0);
}

uint64_t span_new_id(void)
{
    return __atomic_add_fetch(&last_id, 1, __ATOMIC_RELAXED);
}

static uint64_t span_key(enum span_series series, uint64_t id)
{
    return (id << 2 | (uint64_t)series << 1 | 1) & INT64_MAX;
}

static struct span *span_slot(unsigned table, uint64_t id)
{
    unsigned bits = table + SEGMENTS_FIRST_BITS;
    uint32_t first = (1U << bits) - (1U << SEGMENTS_FIRST_BITS);
    return segments_at(&spans, first + (uint32_t)(id * 0x9e3779b97f4a7c15U >> (64 - bits)),
                       sizeof(struct span));
}

/* Makes a slot the caller's alone, if it holds `key`: one exchange wins, and nobody else touches a
 * slot that is SPAN_TAKEN. Pairs with the releases in span_start() and span_finish(). */
static bool span_take(struct span *span, uint64_t key)
{
    return span && __atomic_load_n(&span->key, __ATOMIC_RELAXED) == key &&
           __atomic_compare_exchange_n(&span->key, &key, SPAN_TAKEN, false, __ATOMIC_ACQUIRE,
                                       __ATOMIC_RELAXED);
}

void span_start(enum span_series series, uint64_t id, const struct name *name, struct origin origin)
{
    if (!recording())
        name = NULL;
    for (uint32_t table = 0; table < SPAN_TABLES; table++) {
        struct span *span = span_slot(table, id);
        if (!span_take(span, 0))
            continue;
        /* Raises table_count to cover this table, unless another thread has raised it further. */
        uint32_t known = table;
        while (known <= table && !__atomic_compare_exchange_n(&table_count, &known, table + 1, true,
                                                              __ATOMIC_RELAXED, __ATOMIC_RELAXED)) {
        }
        span->name = name;
        span->process = gate.paused;
        span->site = origin.site;
        span->start_ticks = clock_now();
        /* Pairs with the acquire in span_take(): whoever ends the range sees it whole. */
        __atomic_store_n(&span->key, span_key(series, id), __ATOMIC_RELEASE);
        return;
    }
    __atomic_add_fetch(&unkept, 1, __ATOMIC_RELAXED);
    if (name) {
        count_span(name, origin.site, origin.position, 0);
        gap_note(GAP_UNTIMED_CALLS, "ranges", "too many were open at once");
    }
}

/* Empties a slot that was taken. A range from before a fork is the parent's to count. */
static void span_finish(struct span *slot, uintptr_t position)
{
    struct span span = *slot;
    /* Pairs with the acquire in span_take(): the copy is made before the slot is filled again. */
    __atomic_store_n(&slot->key, 0, __ATOMIC_RELEASE);
    if (span.name && span.process == gate.paused)
        count_span(span.name, span.site, position, span.start_ticks);
}

void span_stop(enum span_series series, uint64_t id, uintptr_t position, const char *caller)
{
    if (!runtime_ready())
        return;
    for (uint32_t table = __atomic_load_n(&table_count, __ATOMIC_RELAXED), i = 0; i < table; i++) {
        struct span *span = span_slot(i, id);
        if (span_take(span, span_key(series, id))) {
            span_finish(span, position);
            return;
        }
    }
    if (!__atomic_load_n(&unkept, __ATOMIC_RELAXED))
        misuse_note(caller, NULL, "no open range has this id");
}

void span_close_all(void)
{
    uint32_t tables = __atomic_load_n(&table_count, __ATOMIC_RELAXED);
    for (uint32_t i = 0; i < ((1U << tables) - 1) << SEGMENTS_FIRST_BITS; i++) {
        struct span *span = segments_at(&spans, i, sizeof *span);
        uint64_t key = span ? __atomic_load_n(&span->key, __ATOMIC_RELAXED) : 0;
        if (!key || key == SPAN_TAKEN || !span_take(span, key))
            continue;
        if (span->name && span->process == gate.paused)
            misuse_note("range", span->name, "still open when the process ended");
        span_finish(span, ARCH_CALL_POSITION());
    }
}
