#include "common/base/text.h"

#include <endian.h>
#include <string.h>

void text_append(struct text *text, const char *bytes, size_t size)
{
    for (;;) {
        size_t room = text->capacity - 1 - text->size;
        size_t part = size < room ? size : room;
        memcpy(text->bytes + text->size, bytes, part);
        text->size += part;
        text->bytes[text->size] = '\0';
        if (part == size)
            return;
        if (!text->drain) {
            text->cut = true;
            return;
        }
        text->drain(text);
        text->size = 0;
        bytes += part;
        size -= part;
    }
}

void text_add(struct text *text, const char *string)
{
    text_append(text, string, strlen(string));
}

void text_repeat(struct text *text, char byte, size_t count)
{
    char run[32];
    memset(run, byte, sizeof run);
    for (size_t part; (part = count < sizeof run ? count : sizeof run); count -= part)
        text_append(text, run, part);
}

struct conversion {
    bool left, wide;
    char fill;
    int width, precision;
};

static void add_padded(struct text *text, const struct conversion *how, const char *bytes,
                       size_t size)
{
    if (how->left)
        text_append(text, bytes, size);
    if (how->width > 0 && (size_t)how->width > size)
        text_repeat(text, how->fill, (size_t)how->width - size);
    if (!how->left)
        text_append(text, bytes, size);
}

static void add_number(struct text *text, const struct conversion *how, uint64_t value,
                       unsigned base, bool negative)
{
    char digits[24];
    char *end = digits + sizeof digits, *first = end;
    do {
        /* Dividing by a constant is several times quicker. */
        uint64_t rest = base == 10 ? value / 10 : value >> (base == 16 ? 4 : 3);
        *--first = "0123456789abcdef"[value - rest * base];
        value = rest;
    } while (value);
    if (negative)
        *--first = '-';
    add_padded(text, how, first, (size_t)(end - first));
}

static int parse_count(const char **format, va_list *arguments)
{
    if (**format == '*') {
        ++*format;
        return va_arg(*arguments, int);
    }
    int count = 0;
    for (; **format >= '0' && **format <= '9'; ++*format)
        count = count * 10 + (**format - '0');
    return count;
}

static struct conversion parse_conversion(const char **format, va_list *arguments)
{
    struct conversion how = {.fill = ' ', .precision = -1};
    for (; **format == '-' || **format == '0'; ++*format) {
        if (**format == '-')
            how.left = true;
        else
            how.fill = '0';
    }
    how.width = parse_count(format, arguments);
    if (**format == '.') {
        ++*format;
        how.precision = parse_count(format, arguments);
    }
    for (; **format == 'l' || **format == 'z'; ++*format)
        how.wide = true;
    return how;
}

static void add_conversion(struct text *text, const struct conversion *how, char letter,
                           va_list *arguments)
{
    if (letter == 's') {
        const char *string = va_arg(*arguments, const char *);
        add_padded(text, how, string, strnlen(string, (size_t)how->precision));
    } else if (letter == 'c') {
        char byte = (char)va_arg(*arguments, int);
        add_padded(text, how, &byte, 1);
    } else if (letter == 'd') {
        long value = how->wide ? va_arg(*arguments, long) : va_arg(*arguments, int);
        add_number(text, how, value < 0 ? -(uint64_t)value : (uint64_t)value, 10, value < 0);
    } else if (letter == 'p') {
        text_add(text, "0x");
        add_number(text, how, (uintptr_t)va_arg(*arguments, void *), 16, false);
    } else if (letter == 'u' || letter == 'x' || letter == 'o') {
        uint64_t value = how->wide ? va_arg(*arguments, uint64_t) : va_arg(*arguments, unsigned);
        add_number(text, how, value, letter == 'u' ? 10 : letter == 'x' ? 16 : 8, false);
    } else {
        text_append(text, &letter, 1);
    }
}

void text_vformat(struct text *text, const char *format, va_list arguments)
{
    va_list rest;
    va_copy(rest, arguments);
    text->bytes[text->size] = '\0';
    while (*format) {
        size_t plain = 0;
        while (format[plain] && format[plain] != '%')
            plain++;
        if (plain)
            text_append(text, format, plain);
        format += plain;
        if (*format) {
            format++;
            struct conversion how = parse_conversion(&format, &rest);
            add_conversion(text, &how, *format++, &rest);
        }
    }
    va_end(rest);
}

void text_format(struct text *text, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    text_vformat(text, format, arguments);
    va_end(arguments);
}

/* The length of the printable character at `bytes`, or 0. */
static size_t printable_size(const unsigned char *bytes, size_t size)
{
    static const uint32_t least[] = {0, 0, 0xa0, 0x800, 0x10000};
    if (bytes[0] < 0x80)
        return bytes[0] >= ' ' && bytes[0] != 0x7f;
    size_t length = bytes[0] >= 0xf0 ? 4 : bytes[0] >= 0xe0 ? 3 : 2;
    if (bytes[0] < 0xc0 || bytes[0] > 0xf4 || length > size)
        return 0;
    uint32_t point = bytes[0] & (0x7fU >> length);
    for (size_t i = 1; i < length; i++) {
        if ((bytes[i] & 0xc0) != 0x80)
            return 0;
        point = point << 6 | (bytes[i] & 0x3f);
    }
    bool surrogate = point >= 0xd800 && point <= 0xdfff;
    bool reorders = (point >= 0x2028 && point <= 0x202e) || (point >= 0x2066 && point <= 0x2069);
    return point < least[length] || point > 0x10ffff || surrogate || reorders ? 0 : length;
}

void text_escaped(struct text *text, const char *bytes, size_t size)
{
    size_t clean = 0;
    while (clean < size) {
        size_t length = printable_size((const unsigned char *)bytes + clean, size - clean);
        if (length) {
            clean += length;
            continue;
        }
        text_append(text, bytes, clean);
        text_format(text, "\\x%02x", (unsigned char)bytes[clean]);
        bytes += clean + 1;
        size -= clean + 1;
        clean = 0;
    }
    text_append(text, bytes, clean);
}

/* Eight digits as bytes, the first of them lowest. Each step splits all groups of digits at once,
 * dividing by 100 or 10 with a product and a shift. */
static uint64_t eight_digits(uint64_t number)
{
    uint64_t fours = number / 10000 | number % 10000 << 32;
    uint64_t hundreds = fours * 10486 >> 20 & 0x7f0000007f;
    uint64_t twos = hundreds | (fours - 100 * hundreds) << 16;
    uint64_t tens = twos * 103 >> 10 & 0x000f000f000f000f;
    return tens | (twos - 10 * tens) << 8;
}

static char *put_last_digits(char *at, uint64_t digits, unsigned skipped)
{
    digits = htole64((digits | 0x3030303030303030) >> 8 * skipped);
    memcpy(at, &digits, sizeof digits);
    return at + sizeof digits - skipped;
}

/* Numbers differ in length from one to the next, so a loop over their digits would mispredict. */
char *text_put_digits(char *at, uint64_t number)
{
    enum { EIGHT_DIGITS = 100000000 };
    uint64_t digits = eight_digits(number % EIGHT_DIGITS);
    if (number >= EIGHT_DIGITS)
        return put_last_digits(text_put_digits(at, number / EIGHT_DIGITS), digits, 0);
    return put_last_digits(at, digits, (unsigned)__builtin_ctzll(digits | 1UL << 56) / 8);
}

void text_duration(struct text *text, uint64_t ns)
{
    static const char units[][3] = {"ns", "us", "ms", "s"};
    size_t unit = 0;
    uint64_t scale = 1;
    for (; unit < 3 && ns >= scale * 1000 - scale / 2; unit++)
        scale *= 1000;
    uint64_t tenths = unit ? (ns / (scale / 20) + 1) / 2 : ns * 10;
    char bytes[TEXT_MOST_DIGITS + sizeof *units], *end;
    if (unit && tenths < 1000) {
        end = text_put_digits(bytes, tenths / 10);
        *end++ = '.';
        *end++ = (char)('0' + tenths % 10);
    } else {
        end = text_put_digits(bytes, unit ? (ns / (scale / 2) + 1) / 2 : ns);
    }
    memcpy(end, units[unit], sizeof *units);
    text_append(text, bytes, (size_t)(end - bytes) + 1 + !!units[unit][1]);
}
