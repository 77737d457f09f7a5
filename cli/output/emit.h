/* The pieces of CSV and JSON rows, quick enough for a million of them. Each text must have a drain,
 * and room for a few kilobytes. */
#ifndef CPROF_CLI_OUTPUT_EMIT_H
#define CPROF_CLI_OUTPUT_EMIT_H

#include "common/query/columns.h"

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

enum { EMIT_TEXT_BITS = 12, EMIT_LONGEST_TEXT = 512 };

/* Cells repeat themselves: a row with one call has the same time in eight columns, and many rows
 * share a name. Zero is empty. */
struct emit_memory {
    uint64_t number;
    char digits[8]; /* a wider copy would wait for the narrower store before it */
    size_t digit_count;
    struct emitted_text {
        const char *text;
        size_t plain_size;
    } texts[1 << EMIT_TEXT_BITS];
};

/* What stands before a cell. Copying all of it is far quicker than copying `size` bytes. */
struct emit_label {
    char bytes[31];
    uint8_t size;
};

/* Writes the label, and returns a place with room for `size` bytes. */
static inline char *emit_begin(struct text *out, const struct emit_label *label, size_t size)
{
    if (out->capacity - out->size <= sizeof *label + size) {
        out->drain(out);
        out->size = 0;
    }
    return (char *)memcpy(out->bytes + out->size, label, sizeof *label) + label->size;
}

static inline void emit_end(struct text *out, char *end)
{
    out->size = (size_t)(end - out->bytes);
    *end = '\0';
}

static inline char *emit_digits(char *at, struct emit_memory *memory, uint64_t number)
{
    if (number < 10) {
        *at = (char)('0' + number);
        return at + 1;
    }
    if (number != memory->number) {
        size_t count = (size_t)(text_put_digits(at, number) - at);
        if (count > sizeof memory->digits)
            return at + count;
        memory->number = number;
        memory->digit_count = count;
        memcpy(memory->digits, at, sizeof memory->digits);
    }
    return (char *)memcpy(at, memory->digits, sizeof memory->digits) + memory->digit_count;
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

/* The room that emit_value() needs. */
enum { EMIT_MOST_BYTES = EMIT_LONGEST_TEXT + sizeof "\"\"" };

/* Writes a cell and returns its end, or NULL if it is long or needs escapes. `quotes` chooses
 * JSON's forms over CSV's. */
static inline char *emit_value(char *at, struct emit_memory *memory, enum unit unit,
                               struct cell cell, bool quotes)
{
    if (cell.is_null)
        return quotes ? mempcpy(at, "null", strlen("null")) : at;
    if (!cell.text)
        return unit != UNIT_FLAG ? emit_digits(at, memory, cell.number)
               : cell.number     ? mempcpy(at, "true", strlen("true"))
                                 : mempcpy(at, "false", strlen("false"));
    size_t size = emit_known_plain_size(memory, cell.text);
    if (cell.text[size] || size > EMIT_LONGEST_TEXT)
        return NULL;
    *at = '"';
    memcpy(at + quotes, cell.text, size);
    at += quotes + size;
    *at = '"';
    return at + quotes;
}

/* Writes a label, and a cell if emit_value() can; else it returns false. */
static inline bool emit_cell(struct text *out, struct emit_memory *memory,
                             const struct emit_label *label, enum unit unit, struct cell cell,
                             bool quotes)
{
    char *at = emit_begin(out, label, EMIT_MOST_BYTES);
    char *end = emit_value(at, memory, unit, cell, quotes);
    emit_end(out, end ?: at);
    return end;
}

#endif
