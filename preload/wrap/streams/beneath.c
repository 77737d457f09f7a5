#include "preload/wrap/streams/beneath.h"

#include "preload/profile/gap.h"
#include "preload/profile/gate.h"
#include "preload/record/shared_probe.h"
#include "preload/wrap/call/call.h"
#include "preload/wrap/general.h"
#include "preload/wrap/names/descriptors.h"
#include "preload/wrap/names/recheck_budget.h"
#include "preload/wrap/streams/last_flush.h"
#include "preload/wrap/streams/tables.h"

/* libc writes until all is written, so a short result means that a further call failed. */
static NOINLINE void add_failed_write(int descriptor, long rest, long rest_bytes, uintptr_t site,
                                      uintptr_t position)
{
    struct wrap_call call = {.arguments = {descriptor, rest, rest_bytes}};
    wrap_prepare(&call, CATALOG_write, site, position);
    wrap_begin(&call);
    wrap_end(&call, -1);
}

static const uint16_t functions[STREAM_ENTRIES] = {
    [STREAM_READ] = CATALOG_read,   [STREAM_WRITE] = CATALOG_write, [STREAM_SEEK] = CATALOG_lseek,
    [STREAM_CLOSE] = CATALOG_close, [STREAM_STAT] = CATALOG_fstat,
};

/* What the system call gave, for an entry that gave `value`. */
INLINE long kernel_result(enum stream_entry entry, long value)
{
    return entry == STREAM_WRITE && !value ? -1 : value;
}

static NOINLINE long enter_generally(FILE *stream, long a, long b, enum stream_entry entry,
                                     uintptr_t site, uintptr_t position)
{
    struct wrap_call call = {.arguments = {stream->_fileno, a, b}};
    wrap_prepare(&call, functions[entry], site, position);
    wrap_begin(&call);
    long value = stream_tables.real[entry](stream, a, b);
    wrap_end(&call, kernel_result(entry, value));
    return value;
}

/* A read or write takes the inline path when its own wrapper would. */
INLINE long call_recorded(FILE *stream, long a, long b, enum stream_entry entry, uintptr_t site,
                          uintptr_t position)
{
    enum catalog_id op = functions[entry];
    int descriptor = stream->_fileno;
    bool suits = (entry == STREAM_READ || entry == STREAM_WRITE) && gate.modes[op] == GATE_FAST &&
                 !gate_paused() && recheck_budget_refuses();
    uint64_t subject = suits ? descriptors_peek_subject(descriptor) : 0, end_ticks;
    struct probe_token token = {0};
    if (LIKELY(subject))
        token = shared_probe_enter(op, site, position, subject);
    if (UNLIKELY(!token.record))
        return enter_generally(stream, a, b, entry, site, position);
    long value = stream_tables.real[entry](stream, a, b), result = kernel_result(entry, value);
    if (UNLIKELY(result < 0 || gate.modes[op] != GATE_FAST ||
                 !shared_probe_leave(position, (uint64_t)result, &end_ticks)))
        wrap_resume(descriptor, a, b, 0, result, op, token, position);
    return value;
}

INLINE long call_entry(FILE *stream, long a, long b, enum stream_entry entry, uintptr_t site,
                       uintptr_t position)
{
    bool writes = entry == STREAM_WRITE;
    if (gate.modes[functions[entry]] == GATE_SKIP || (writes && b <= 0))
        return stream_tables.real[entry](stream, a, b);
    long value = call_recorded(stream, a, b, entry, site, position);
    if (UNLIKELY(writes && value > 0 && value < b))
        add_failed_write(stream->_fileno, a + value, b - value, site, position);
    return value;
}

#define ENTRY(name, entry)                                                                         \
    static long name(FILE *stream, long a, long b)                                                 \
    {                                                                                              \
        return call_entry(stream, a, b, entry, WRAP_SITE(), ARCH_CALL_POSITION());                 \
    }

ENTRY(on_read, STREAM_READ)
ENTRY(on_write, STREAM_WRITE)
ENTRY(on_seek, STREAM_SEEK)
ENTRY(on_stat, STREAM_STAT)

static long on_close(FILE *stream, long a, long b)
{
    long value = call_entry(stream, a, b, STREAM_CLOSE, WRAP_SITE(), ARCH_CALL_POSITION());
    last_flush_check();
    return value;
}

static long on_set_buffer(FILE *stream, long a, long b)
{
    last_flush_check();
    return stream_tables.real[STREAM_SET_BUFFER](stream, a, b);
}

void beneath_streams_start(void)
{
    const char *obstacle = stream_tables_replace((stream_function *[STREAM_ENTRIES]){
        on_read, on_write, on_seek, on_close, on_stat, on_set_buffer});
    if (obstacle)
        gap_note(GAP_UNTRACED_CALLS, "system calls beneath stdio", obstacle);
}
