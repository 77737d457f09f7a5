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

enum { EMIT_TEXT_BITS = 10 };

/* Cells repeat themselves: a row with one call has the same time in eight columns, and many rows
 * share a name. Zero is empty. */
struct emit_memory {
    uint64_t number;
    char digits[TEXT_MOST_DIGITS + 4];
    size_t digit_count;
    struct emitted_text {
        const char *text;
        size_t plain_size;
    } texts[1 << EMIT_TEXT_BITS];
};

static inline void emit_number(struct text *out, struct emit_memory *memory, uint64_t number)
{
    if (out->capacity - out->size <= sizeof memory->digits) {
        out->drain(out);
        out->size = 0;
    }
    char *at = out->bytes + out->size;
    if (number < 10) {
        *at = (char)('0' + number);
        out->size++;
    } else if (number == memory->number) {
        memcpy(at, memory->digits, sizeof memory->digits);
        out->size += memory->digit_count;
    } else {
        memory->number = number;
        memory->digit_count = (size_t)(text_put_digits(at, number) - at);
        memcpy(memory->digits, at, sizeof memory->digits);
        out->size += memory->digit_count;
    }
    out->bytes[out->size] = '\0';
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

/* Likewise, for a string that lasts as long as the memory. */
static inline size_t emit_known_plain_size(struct emit_memory *memory, const char *string)
{
    struct emitted_text *known =
        &memory->texts[(uintptr_t)string * 0x9e3779b97f4a7c15 >> (64 - EMIT_TEXT_BITS)];
    if (known->text != string)
        *known = (struct emitted_text){string, emit_plain_size(string)};
    return known->plain_size;
}

#endif
