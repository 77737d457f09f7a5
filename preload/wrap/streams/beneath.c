#include "preload/wrap/streams/beneath.h"

#include "preload/profile/gap.h"
#include "preload/profile/gate.h"
#include "preload/wrap/call/call.h"
#include "preload/wrap/general.h"
#include "preload/wrap/streams/last_flush.h"
#include "preload/wrap/streams/tables.h"

/* libc writes until all is written, so a short result means that a further call failed. */
static NOINLINE void add_failed_write(const struct wrap_call *first)
{
    struct wrap_call call = {.arguments = {first->arguments[0], first->arguments[1] + first->value,
                                           first->arguments[2] - first->value}};
    wrap_prepare(&call, CATALOG_write, first->probe.site, first->probe.position);
    wrap_begin(&call);
    wrap_end(&call, -1);
}

static long call_entry(FILE *stream, long a, long b, enum stream_entry entry, uintptr_t site,
                       uintptr_t position)
{
    static const uint16_t functions[STREAM_ENTRIES] = {
        [STREAM_READ] = CATALOG_read,  [STREAM_WRITE] = CATALOG_write,
        [STREAM_SEEK] = CATALOG_lseek, [STREAM_CLOSE] = CATALOG_close,
        [STREAM_STAT] = CATALOG_fstat,
    };
    stream_function *real = stream_tables.real[entry];
    bool writes = entry == STREAM_WRITE;
    if (gate.modes[functions[entry]] == GATE_SKIP || (writes && b <= 0))
        return real(stream, a, b);
    struct wrap_call call = {.arguments = {stream->_fileno, a, b}};
    wrap_prepare(&call, functions[entry], site, position);
    wrap_begin(&call);
    long value = real(stream, a, b);
    wrap_end(&call, writes && !value ? -1 : value);
    if (UNLIKELY(writes && value > 0 && value < b) && call.ready)
        add_failed_write(&call);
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
