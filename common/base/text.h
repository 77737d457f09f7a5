/* Text output without stdio, the heap, the locale or floating point. Async-signal-safe. */
#ifndef CPROF_COMMON_BASE_TEXT_H
#define CPROF_COMMON_BASE_TEXT_H

#include <stdarg.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <string.h>

/* A buffer that is always NUL-terminated once written to. When it fills, it is handed to `drain`
 * and emptied; without one, the rest is dropped and `cut` is set. */
struct text {
    char *bytes;
    size_t size, capacity;
    void (*drain)(struct text *text);
    void *context;
    bool cut;
};

/* Declares an empty text on the stack. */
#define TEXT_LOCAL(name, room)                                                                     \
    char name##_bytes[room];                                                                       \
    name##_bytes[0] = '\0';                                                                        \
    struct text name = {.bytes = name##_bytes, .capacity = (room)}

void text_append(struct text *text, const char *bytes, size_t size);
void text_add(struct text *text, const char *string);
void text_repeat(struct text *text, char byte, size_t count);

enum { TEXT_MOST_DIGITS = 20 };

/* Writes a decimal number with no NUL, and returns its end. It needs room for the longest. */
char *text_put_digits(char *at, uint64_t number);

/* printf for %s %c %d %u %x %o %p %%, with the flags '-' and '0', a width, a precision for %s (both
 * may be '*') and the sizes l, ll and z. */
void text_format(struct text *text, const char *format, ...) __attribute__((format(printf, 2, 3)));
void text_vformat(struct text *text, const char *format, va_list arguments);

/* Users' bytes, safe for a terminal: controls and broken UTF-8 become \xNN. */
void text_escaped(struct text *text, const char *bytes, size_t size);

/* A path without its folders. */
static inline const char *text_basename(const char *path)
{
    const char *slash = strrchr(path, '/');
    return slash ? slash + 1 : path;
}

/* Three digits at most: 610ns, 4.1us, 58.3ms, 12.0s. */
void text_duration(struct text *text, uint64_t ns);

#endif
