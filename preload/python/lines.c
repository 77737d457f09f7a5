#include "preload/python/lines.h"

#include "preload/sys/compiler.h"

/* Each pair is a distance in the code, and the change of line that begins after it. */
static void read_steps(struct python_lines *lines, size_t offset)
{
    for (; lines->end - lines->at >= 2 && lines->start + lines->at[0] <= offset; lines->at += 2) {
        lines->start += lines->at[0];
        lines->line += (int8_t)lines->at[1];
    }
}

/* Each pair is the length of a stretch of code, and the change of line that it begins with. */
static void read_ranges(struct python_lines *lines, size_t offset)
{
    enum { NO_LINE = -128 };
    for (; lines->end - lines->at >= 2 && lines->start <= offset; lines->at += 2) {
        lines->start += lines->at[0];
        lines->line += (int8_t)lines->at[1] == NO_LINE ? 0 : (int8_t)lines->at[1];
    }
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
static void read_locations(struct python_lines *lines, size_t offset)
{
    enum { BEGINS_ENTRY = 1 << 7, SAME_LINE = 10, TWO_LINES_ON = 12, NO_COLUMNS, LONG_FORM };
    for (; lines->at < lines->end && lines->start <= offset; lines->at++) {
        uint8_t first = *lines->at;
        if (!(first & BEGINS_ENTRY))
            continue;
        int kind = first >> 3 & 15;
        if (kind == NO_COLUMNS || kind == LONG_FORM)
            lines->line += signed_number(lines->at + 1, lines->end);
        else if (kind >= SAME_LINE && kind <= TWO_LINES_ON)
            lines->line += kind - SAME_LINE;
        lines->start += 2 * ((first & 7) + 1UL);
    }
}

static struct python_lines read_to(struct python_lines lines, size_t offset)
{
    if (lines.form == LINES_AS_STEPS)
        read_steps(&lines, offset);
    else if (lines.form == LINES_AS_RANGES)
        read_ranges(&lines, offset);
    else
        read_locations(&lines, offset);
    return lines;
}

/* A module's body is long and runs forwards, so to begin anew for each of its lines would take time
 * that grows with the square of its length. */
long python_lines_after_first(struct python_lines lines, uint64_t identity, size_t offset)
{
    enum { NEAR_BYTES = 256 };
    static THREAD_LOCAL struct {
        bool in_use; /* so that a signal handler leaves it alone */
        uint64_t identity;
        size_t offset;
        struct python_lines lines;
    } last;
    if (offset < NEAR_BYTES || last.in_use)
        return read_to(lines, offset).line;
    last.in_use = true;
    SIGNAL_FENCE();
    if (last.identity == identity && last.lines.end == lines.end && last.offset <= offset)
        lines = last.lines;
    last.lines = lines = read_to(lines, offset);
    last.identity = identity;
    last.offset = offset;
    SIGNAL_FENCE();
    last.in_use = false;
    return lines.line;
}
