#include "preload/python/lines.h"

/* Each pair is a distance in the code, and the change of line that begins after it. */
static long from_steps(const uint8_t *at, const uint8_t *end, size_t offset)
{
    long line = 0;
    for (size_t start = 0; end - at >= 2 && (start += at[0]) <= offset; at += 2)
        line += (int8_t)at[1];
    return line;
}

/* Each pair is the length of a stretch of code, and the change of line that it begins with. */
static long from_ranges(const uint8_t *at, const uint8_t *end, size_t offset)
{
    enum { NO_LINE = -128 };
    long line = 0;
    for (size_t start = 0; end - at >= 2 && start <= offset; start += at[0], at += 2)
        line += (int8_t)at[1] == NO_LINE ? 0 : (int8_t)at[1];
    return line;
}

/* Six bits to a byte, lowest first; the very lowest is the sign. */
static long signed_number(const uint8_t *at, const uint8_t *end)
{
    enum { MORE = 1 << 6 };
    long number = 0;
    for (int shift = 0; at < end && shift <= 30; shift += 6) {
        number |= (long)(*at & (MORE - 1)) << shift;
        if (!(*at++ & MORE))
            break;
    }
    return number & 1 ? -(number >> 1) : number >> 1;
}

/* Only an entry's first byte has the top bit. It holds the entry's kind, and how many two-byte
 * units of code it covers. */
static long from_locations(const uint8_t *at, const uint8_t *end, size_t offset)
{
    enum { BEGINS_ENTRY = 1 << 7, SAME_LINE = 10, TWO_LINES_ON = 12, NO_COLUMNS, LONG_FORM };
    long line = 0;
    for (size_t start = 0; at < end && start <= offset; at++) {
        if (!(*at & BEGINS_ENTRY))
            continue;
        int kind = *at >> 3 & 15;
        if (kind == NO_COLUMNS || kind == LONG_FORM)
            line += signed_number(at + 1, end);
        else if (kind >= SAME_LINE && kind <= TWO_LINES_ON)
            line += kind - SAME_LINE;
        start += 2 * ((*at & 7) + 1UL);
    }
    return line;
}

long python_lines_after_first(enum python_line_table form, const uint8_t *table, size_t size,
                              size_t offset)
{
    if (form == LINES_AS_STEPS)
        return from_steps(table, table + size, offset);
    return (form == LINES_AS_RANGES ? from_ranges : from_locations)(table, table + size, offset);
}
