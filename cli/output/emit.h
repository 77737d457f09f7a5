/* The pieces of CSV and JSON rows, quick enough for a million of them. Each text must have a drain,
 * and room for more than a number. */
#ifndef CPROF_CLI_OUTPUT_EMIT_H
#define CPROF_CLI_OUTPUT_EMIT_H

#include "common/base/text.h"

static inline void emit_bytes(struct text *out, const char *bytes, size_t size)
{
    if (size >= out->capacity - out->size) {
        text_append(out, bytes, size);
        return;
    }
    char *end = mempcpy(out->bytes + out->size, bytes, size);
    *end = '\0';
    out->size += size;
}

#define EMIT_LITERAL(out, literal) emit_bytes(out, "" literal, sizeof(literal) - 1)

static inline void emit_flag(struct text *out, bool flag)
{
    if (flag)
        EMIT_LITERAL(out, "true");
    else
        EMIT_LITERAL(out, "false");
}

static inline void emit_number(struct text *out, uint64_t number)
{
    if (out->capacity - out->size <= TEXT_MOST_DIGITS) {
        out->drain(out);
        out->size = 0;
    }
    char *end = out->bytes + out->size;
    if (number < 10)
        *end++ = (char)('0' + number);
    else
        end = text_put_digits(end, number);
    *end = '\0';
    out->size = (size_t)(end - out->bytes);
}

/* How many bytes at the start of a string are printable ASCII, and no quote, comma or backslash. */
static inline size_t emit_plain_size(const char *string)
{
    static const bool is_plain[256] = {
        [' ' ... '!'] = true, ['#' ... '+'] = true, ['-' ... '['] = true, [']' ... '~'] = true};
    size_t size = 0;
    while (is_plain[(unsigned char)string[size]])
        size++;
    return size;
}

#endif
