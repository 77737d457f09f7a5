/* Wrappers for functions whose arguments do not fit in six registers, and for the scanf family. */
#include <stdarg.h>

#include "preload/profile/gap.h"
#include "preload/profile/gate.h"
#include "preload/record/probe.h"
#include "preload/record/shared_probe.h"
#include "preload/wrap/call/call.h"
#include "preload/wrap/call/next.h"
#include "preload/wrap/call/result.h"
#include "preload/wrap/call/stream_mark.h"
#include "preload/wrap/call/subject.h"
#include "preload/wrap/general.h"
#include "preload/wrap/launch.h"
#include "preload/wrap/names/descriptors.h"

/* Printing to a buffer is over in less time than the general path would add. */
INLINE struct probe_token enter_printer(enum catalog_id symbol, const FILE *stream, uintptr_t site,
                                        uintptr_t position)
{
    if (!stream || gate.modes[symbol] != GATE_FAST || gate_paused())
        return (struct probe_token){0};
    return descriptors_enter(catalog_rows[symbol].base, site, position,
                             subject_stream_descriptor(stream));
}

/* The token of a call that is skipped has no record. */
INLINE int leave_printer(enum catalog_id symbol, const long *words, int printed,
                         struct probe_token token, uintptr_t position)
{
    uint64_t end_ticks;
    if (token.record && UNLIKELY(printed < 0 || gate.modes[symbol] != GATE_FAST ||
                                 !shared_probe_leave(position, (uint64_t)printed, &end_ticks)))
        wrap_resume(words[0], words[1], words[2], 0, printed, symbol, token, position);
    return printed;
}

/* The arguments up to the format, then the rest as a list. `to` is the stream that gets as many
 * bytes as the result says, or NULL. */
#define PRINTER(name, real, type, to, parameters, ...)                                             \
    EXPORT int wrap_##name parameters __asm__(#name);                                              \
    int wrap_##name parameters                                                                     \
    {                                                                                              \
        va_list rest;                                                                              \
        va_start(rest, format);                                                                    \
        const long words[3] = {__VA_ARGS__};                                                       \
        uintptr_t position = ARCH_CALL_POSITION();                                                 \
        struct probe_token token =                                                                 \
            enter_printer(CATALOG_##name, (const FILE *)(to), WRAP_SITE(), position);              \
        if (LIKELY(token.record || gate.modes[CATALOG_##name] == GATE_SKIP)) {                     \
            int printed = ((type *)next_of(CATALOG_##real))(__VA_ARGS__, rest);                    \
            va_end(rest);                                                                          \
            return leave_printer(CATALOG_##name, words, printed, token, position);                 \
        }                                                                                          \
        WRAP_BEGIN(call, name, __VA_ARGS__);                                                       \
        int printed = ((type *)next_of(CATALOG_##real))(__VA_ARGS__, rest);                        \
        va_end(rest);                                                                              \
        return (int)wrap_end(&call, printed);                                                      \
    }

typedef int after_one(long, va_list);
typedef int after_two(long, long, va_list);
typedef int after_three(long, long, long, va_list);

PRINTER(printf, vprintf, after_one, stdout, (long format, ...), format)
PRINTER(__printf_chk, __vprintf_chk, after_two, stdout, (long flag, long format, ...), flag, format)
PRINTER(fprintf, vfprintf, after_two, stream, (long stream, long format, ...), stream, format)
PRINTER(__fprintf_chk, __vfprintf_chk, after_three, stream,
        (long stream, long flag, long format, ...), stream, flag, format)
PRINTER(dprintf, vdprintf, after_two, NULL, (long descriptor, long format, ...), descriptor, format)
PRINTER(__dprintf_chk, __vdprintf_chk, after_three, NULL,
        (long descriptor, long flag, long format, ...), descriptor, flag, format)
PRINTER(syslog, vsyslog, after_two, NULL, (long priority, long format, ...), priority, format)
PRINTER(__syslog_chk, __vsyslog_chk, after_three, NULL,
        (long priority, long flag, long format, ...), priority, flag, format)
PRINTER(wprintf, vwprintf, after_one, NULL, (long format, ...), format)
PRINTER(__wprintf_chk, __vwprintf_chk, after_two, NULL, (long flag, long format, ...), flag, format)
PRINTER(fwprintf, vfwprintf, after_two, NULL, (long stream, long format, ...), stream, format)
PRINTER(__fwprintf_chk, __vfwprintf_chk, after_three, NULL,
        (long stream, long flag, long format, ...), stream, flag, format)

/* Runs `real`, a v- form, for a call that has begun. Its stream is an argument unless it is stdin.
 */
static int scan(struct wrap_call *call, enum catalog_id real, va_list rest)
{
    void *next = next_of(real);
    if (UNLIKELY(!next)) /* this glibc is older than C23 */
        return (int)wrap_end(call, result_unsupported(RETURNS_STREAMED));
    FILE *stream = call->verdict == PROBE_IGNORED ? NULL : subject_stream(call);
    struct stream_mark mark = stream_mark(stream);
    int matched = call->row->arguments[0] == ARG_STREAM
                      ? ((after_two *)next)(call->arguments[0], call->arguments[1], rest)
                      : ((after_one *)next)(call->arguments[0], rest);
    call->result.amount = stream_bytes_since(stream, mark, matched > 0);
    if (UNLIKELY(stream_is_unbuffered(stream)))
        gap_note(GAP_UNTRACED_CALLS, "bytes of the scanf family",
                 "on an unbuffered stream its calls are counted, but its bytes read low");
    return (int)wrap_end(call, matched);
}

#define SCANNER(name, real, parameters, ...)                                                       \
    EXPORT int wrap_##name parameters __asm__(#name);                                              \
    int wrap_##name parameters                                                                     \
    {                                                                                              \
        va_list rest;                                                                              \
        va_start(rest, format);                                                                    \
        WRAP_BEGIN(call, name, __VA_ARGS__);                                                       \
        int matched = scan(&call, CATALOG_##real, rest);                                           \
        va_end(rest);                                                                              \
        return matched;                                                                            \
    }

#define LIST_SCANNER(name, parameters, ...)                                                        \
    EXPORT int wrap_##name parameters __asm__(#name);                                              \
    int wrap_##name parameters                                                                     \
    {                                                                                              \
        WRAP_BEGIN(call, name, __VA_ARGS__);                                                       \
        return scan(&call, CATALOG_##name, rest);                                                  \
    }

/* glibc has the family once for each standard, under a prefix. */
#define SCANNERS(prefix)                                                                           \
    SCANNER(prefix##scanf, prefix##vscanf, (long format, ...), format)                             \
    SCANNER(prefix##wscanf, prefix##vwscanf, (long format, ...), format)                           \
    SCANNER(prefix##fscanf, prefix##vfscanf, (long stream, long format, ...), stream, format)      \
    SCANNER(prefix##fwscanf, prefix##vfwscanf, (long stream, long format, ...), stream, format)    \
    LIST_SCANNER(prefix##vscanf, (long format, va_list rest), format)                              \
    LIST_SCANNER(prefix##vfscanf, (long stream, long format, va_list rest), stream, format)

SCANNERS()
SCANNERS(__isoc99_)
SCANNERS(__isoc23_)

#define SEVEN_WORDS(name)                                                                          \
    EXPORT long wrap_##name(WORDS, long g) __asm__(#name);                                         \
    long wrap_##name(WORDS, long g)                                                                \
    {                                                                                              \
        WRAP_BEGIN(call, name, a, b, c, d, e, f);                                                  \
        return wrap_end(&call, ((long (*)(WORDS, long))call.next)(a, b, c, d, e, f, g));           \
    }

SEVEN_WORDS(__recvfrom_chk)
SEVEN_WORDS(getnameinfo)
SEVEN_WORDS(gethostbyname2_r)
SEVEN_WORDS(res_nquerydomain)

EXPORT long wrap_gethostbyaddr_r(WORDS, long g, long h) __asm__("gethostbyaddr_r");
long wrap_gethostbyaddr_r(WORDS, long g, long h)
{
    WRAP_BEGIN(call, gethostbyaddr_r, a, b, c, d, e, f);
    return wrap_end(&call, ((long (*)(WORDS, long, long))call.next)(a, b, c, d, e, f, g, h));
}

/* Collects the arguments of an execl() and runs `real`, which takes them as an array. */
static int exec_list(enum catalog_id symbol, enum catalog_id real, const char *path,
                     const char *first, va_list *rest, uintptr_t site, uintptr_t position)
{
    size_t count = 1;
    va_list counting;
    va_copy(counting, *rest);
    while (va_arg(counting, const char *))
        count++;
    va_end(counting);
    const char *arguments[count + 1];
    arguments[0] = first;
    for (size_t i = 1; i <= count; i++)
        arguments[i] = va_arg(*rest, const char *);
    long environment = real == CATALOG_execve ? va_arg(*rest, long) : 0;
    return (int)launch_general((long)path, (long)arguments, environment, 0, 0, 0, symbol,
                               next_of(real), site, position);
}

#define EXEC_LIST(name, real)                                                                      \
    EXPORT int wrap_##name(const char *path, const char *first, ...) __asm__(#name);               \
    int wrap_##name(const char *path, const char *first, ...)                                      \
    {                                                                                              \
        va_list rest;                                                                              \
        va_start(rest, first);                                                                     \
        int result = exec_list(CATALOG_##name, CATALOG_##real, path, first, &rest, WRAP_SITE(),    \
                               ARCH_CALL_POSITION());                                              \
        va_end(rest);                                                                              \
        return result;                                                                             \
    }

EXEC_LIST(execl, execv)
EXEC_LIST(execlp, execvp)
EXEC_LIST(execle, execve)
