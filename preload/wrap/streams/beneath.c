#include "preload/wrap/streams/beneath.h"

#include <errno.h>
#include <sys/single_threaded.h>
#include <sys/syscall.h>

#include "preload/arch/arch.h"
#include "preload/profile/gap.h"
#include "preload/profile/gate.h"
#include "preload/record/shared_probe.h"
#include "preload/wrap/call/call.h"
#include "preload/wrap/general.h"
#include "preload/wrap/names/descriptors.h"
#include "preload/wrap/streams/last_flush.h"
#include "preload/wrap/streams/tables.h"

static const uint16_t functions[STREAM_ENTRIES] = {
    [STREAM_READ] = CATALOG_read,   [STREAM_WRITE] = CATALOG_write, [STREAM_SEEK] = CATALOG_lseek,
    [STREAM_CLOSE] = CATALOG_close, [STREAM_STAT] = CATALOG_fstat,
};

static void (*busy_observer)(void);

/* The mode "c" asks for calls that are no cancellation points. */
static long write_once(const FILE *stream, long bytes, long size)
{
    enum { NEVER_CANCELS = 2 };
    if (LIKELY(!(stream->_flags2 & NEVER_CANCELS)))
        return stream_libc_write(stream->_fileno, (const void *)bytes, (size_t)size);
    long result = arch_syscall(SYS_write, stream->_fileno, bytes, size, 0, 0, 0);
    if (result < 0)
        errno = (int)-result;
    return result < 0 ? -1 : result;
}

/* Makes one system call. libc's entry for writing would make as many as it takes. */
INLINE long call_kernel(enum stream_entry entry, FILE *stream, long a, long b)
{
    return entry == STREAM_WRITE ? write_once(stream, a, b)
                                 : stream_tables.real[entry](stream, a, b);
}

static NOINLINE long enter_generally(FILE *stream, long a, long b, enum stream_entry entry,
                                     uintptr_t site, uintptr_t position)
{
    struct wrap_call call = {.arguments = {stream->_fileno, a, b}};
    wrap_prepare(&call, functions[entry], site, position);
    wrap_begin(&call);
    return wrap_end(&call, call_kernel(entry, stream, a, b));
}

/* Any but a close takes the inline path when its own wrapper would. */
INLINE long call_recorded(FILE *stream, long a, long b, enum stream_entry entry, uintptr_t site,
                          uintptr_t position)
{
    enum catalog_id op = functions[entry];
    int descriptor = stream->_fileno;
    bool suits = entry != STREAM_CLOSE && gate.modes[op] == GATE_FAST && !gate_paused();
    uint64_t end_ticks;
    struct probe_token token = {0};
    if (LIKELY(suits))
        token = descriptors_enter(op, site, position, descriptor);
    if (UNLIKELY(!token.record))
        return enter_generally(stream, a, b, entry, site, position);
    long value = call_kernel(entry, stream, a, b);
    uint64_t bytes = entry == STREAM_READ || entry == STREAM_WRITE ? (uint64_t)value : 0;
    if (UNLIKELY((entry == STREAM_STAT ? (int)value : value) < 0 || gate.modes[op] != GATE_FAST ||
                 !shared_probe_leave(position, bytes, &end_ticks)))
        wrap_resume(descriptor, a, b, 0, value, op, token, position);
    else if (entry == STREAM_STAT)
        descriptors_note_status(descriptor, (const struct stat *)a);
    return value;
}

/* Keeps the stream's error flag and its offset, which is negative while unknown, as libc does. */
INLINE long write_all(FILE *stream, long bytes, long size, uintptr_t site, uintptr_t position)
{
    long done = 0, count = 0;
    while (done < size && (count = call_recorded(stream, bytes + done, size - done, STREAM_WRITE,
                                                 site, position)) >= 0)
        done += count;
    if (count < 0)
        stream->_flags |= _IO_ERR_SEEN;
    stream->_offset += stream->_offset < 0 ? 0 : done;
    return done;
}

/* Each buffer stands for up to thousands of calls of stdio's, whose wrappers count nothing. */
INLINE void count_buffer(void)
{
    enum { BUSY_BUFFERS = 32 };
    static uint32_t count;
    if (__libc_single_threaded && ++count >= BUSY_BUFFERS && UNLIKELY(!(count & (count - 1))))
        busy_observer();
}

INLINE long call_entry(FILE *stream, long a, long b, enum stream_entry entry, uintptr_t site,
                       uintptr_t position)
{
    if (entry == STREAM_READ || entry == STREAM_WRITE)
        count_buffer();
    if (gate.modes[functions[entry]] == GATE_SKIP)
        return stream_tables.real[entry](stream, a, b);
    return entry == STREAM_WRITE ? write_all(stream, a, b, site, position)
                                 : call_recorded(stream, a, b, entry, site, position);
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

void beneath_streams_start(void (*on_busy)(void))
{
    busy_observer = on_busy;
    const char *obstacle = stream_tables_replace((stream_function *[STREAM_ENTRIES]){
        on_read, on_write, on_seek, on_close, on_stat, on_set_buffer});
    if (obstacle)
        gap_note(GAP_UNTRACED_CALLS, "system calls beneath stdio", obstacle);
}
