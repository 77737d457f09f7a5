/* Code that comes ready-made, from libiberty and from glibc's static part, would refer to glibc's
 * names strongly. The definitions here are hidden, and take their place. */
#include "preload/sys/glibc.h"

#include <limits.h>
#include <pthread.h>
#include <stdarg.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>

#include "preload/sys/compiler.h"

#define WEAK __attribute__((weak, visibility("default")))

/* NOLINTBEGIN(bugprone-reserved-identifier) */
WEAK int __register_atfork(void (*before)(void), void (*in_parent)(void), void (*in_child)(void),
                           void *module);
WEAK int __cxa_at_quick_exit(void (*handler)(void), void *module);
extern HIDDEN void *__dso_handle;

/* On aarch64 it is the loader's, and would make glibc's loader a library that we need. */
HIDDEN uintptr_t __stack_chk_guard = 0xff0a0d00;

HIDDEN int __snprintf_chk(char *out, size_t size, int flag, size_t room, const char *format, ...);
HIDDEN int __sprintf_chk(char *out, int flag, size_t room, const char *format, ...);

int __snprintf_chk(char *out, size_t size, int flag, size_t room, const char *format, ...)
{
    (void)flag;
    va_list rest;
    va_start(rest, format);
    int length = vsnprintf(out, size < room ? size : room, format, rest);
    va_end(rest);
    return length;
}

int __sprintf_chk(char *out, int flag, size_t room, const char *format, ...)
{
    (void)flag;
    va_list rest;
    va_start(rest, format);
    int length = vsnprintf(out, room < INT_MAX ? room : INT_MAX, format, rest);
    va_end(rest);
    return length;
}
/* NOLINTEND(bugprone-reserved-identifier) */

int pthread_atfork(void (*before)(void), void (*in_parent)(void), void (*in_child)(void))
{
    return __register_atfork(before, in_parent, in_child, __dso_handle);
}

int at_quick_exit(void (*handler)(void))
{
    return __cxa_at_quick_exit(handler, __dso_handle);
}
