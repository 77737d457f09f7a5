/* Wrappers for functions whose arguments do not fit in six registers. */
#include <stdarg.h>

#include "preload/wrap/call.h"
#include "preload/wrap/next.h"

/* The arguments up to the format, then the rest as a list. */
#define PRINTER(name, real, type, parameters, ...)                                                 \
    EXPORT int wrap_##name parameters __asm__(#name);                                              \
    int wrap_##name parameters                                                                     \
    {                                                                                              \
        va_list rest;                                                                              \
        va_start(rest, format);                                                                    \
        WRAP_BEGIN(call, name, __VA_ARGS__);                                                       \
        int printed = ((type *)next_of(CATALOG_##real))(__VA_ARGS__, rest);                        \
        va_end(rest);                                                                              \
        return (int)wrap_end(&call, printed);                                                      \
    }

typedef int after_one(long, va_list);
typedef int after_two(long, long, va_list);
typedef int after_three(long, long, long, va_list);

PRINTER(printf, vprintf, after_one, (long format, ...), format)
PRINTER(__printf_chk, __vprintf_chk, after_two, (long flag, long format, ...), flag, format)
PRINTER(fprintf, vfprintf, after_two, (long stream, long format, ...), stream, format)
PRINTER(__fprintf_chk, __vfprintf_chk, after_three, (long stream, long flag, long format, ...),
        stream, flag, format)
PRINTER(dprintf, vdprintf, after_two, (long descriptor, long format, ...), descriptor, format)
PRINTER(__dprintf_chk, __vdprintf_chk, after_three, (long descriptor, long flag, long format, ...),
        descriptor, flag, format)

#define SEVEN_WORDS(name)                                                                          \
    EXPORT long wrap_##name(WORDS, long g) __asm__(#name);                                         \
    long wrap_##name(WORDS, long g)                                                                \
    {                                                                                              \
        WRAP_BEGIN(call, name, a, b, c, d, e, f);                                                  \
        return wrap_end(&call, ((long (*)(WORDS, long))call.next)(a, b, c, d, e, f, g));           \
    }

SEVEN_WORDS(__recvfrom_chk)
SEVEN_WORDS(getnameinfo)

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
    return (int)wrap_general((long)path, (long)arguments, environment, 0, 0, 0, symbol,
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
