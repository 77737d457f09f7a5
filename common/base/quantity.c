#include "common/base/quantity.h"

#include <string.h>

struct unit {
    char name[8];
    uint64_t scale;
};

bool quantity_is_space(char c)
{
    return c == ' ' || (c >= '\t' && c <= '\r');
}

static bool is_digit(char c)
{
    return c >= '0' && c <= '9';
}

static const char *skip_spaces(const char *value)
{
    while (quantity_is_space(*value))
        value++;
    return value;
}

bool quantity_spells(const char *bytes, size_t size, const char *word)
{
    for (size_t i = 0; i < size; i++) {
        int lower = bytes[i] >= 'A' && bytes[i] <= 'Z' ? bytes[i] - 'A' + 'a' : bytes[i];
        if (!word[i] || lower != word[i])
            return false;
    }
    return !word[size];
}

bool quantity_is_word(const char *value, const char *word)
{
    value = skip_spaces(value);
    size_t size = strlen(value);
    while (size && quantity_is_space(value[size - 1]))
        size--;
    return quantity_spells(value, size, word);
}

/* Appends the digits at *value to *number. */
static bool take_digits(const char **value, uint64_t *number)
{
    for (; is_digit(**value); ++*value)
        if (__builtin_mul_overflow(*number, 10, number) ||
            __builtin_add_overflow(*number, **value - '0', number))
            return false;
    return true;
}

bool quantity_count(const char *value, uint64_t *count)
{
    value = skip_spaces(value);
    *count = 0;
    return is_digit(*value) && take_digits(&value, count) && !*skip_spaces(value);
}

/* The digits from `first` up to `end`, read as a fraction, times `scale`. */
static uint64_t scale_fraction(const char *first, const char *end, uint64_t scale)
{
    uint64_t scaled = 0;
    while (end > first)
        scaled = (scaled + (uint64_t)(*--end - '0') * scale) / 10;
    return scaled;
}

static bool parse_scaled(const char *value, const struct unit *units, size_t count, uint64_t *out)
{
    uint64_t whole = 0;
    value = skip_spaces(value);
    if (!is_digit(value[*value == '.']) || !take_digits(&value, &whole))
        return false;
    const char *fraction = value + (*value == '.');
    for (value = fraction; is_digit(*value);)
        value++;
    for (const struct unit *unit = units; unit < units + count; unit++)
        if (quantity_is_word(value, unit->name))
            return !__builtin_mul_overflow(whole, unit->scale, out) &&
                   !__builtin_add_overflow(*out, scale_fraction(fraction, value, unit->scale), out);
    return false;
}

bool quantity_bytes(const char *value, uint64_t *bytes)
{
    static const struct unit units[] = {
        {"", 1},          {"b", 1},        {"k", 1 << 10},   {"kb", 1 << 10},
        {"kib", 1 << 10}, {"m", 1 << 20},  {"mb", 1 << 20},  {"mib", 1 << 20},
        {"g", 1 << 30},   {"gb", 1 << 30}, {"gib", 1 << 30},
    };
    return parse_scaled(value, units, sizeof units / sizeof *units, bytes);
}

bool quantity_ns(const char *value, uint64_t *ns)
{
    static const struct unit units[] = {
        {"ns", 1},       {"us", 1000},      {"\u00b5s", 1000},   {"\u03bcs", 1000},
        {"ms", 1000000}, {"s", 1000000000}, {"sec", 1000000000}, {"min", 60000000000},
    };
    return (quantity_count(value, ns) && !*ns) ||
           parse_scaled(value, units, sizeof units / sizeof *units, ns);
}

bool quantity_percentage(const char *value, uint64_t *millionths)
{
    static const struct unit units[] = {{"%", 10000}, {"", 10000}};
    return parse_scaled(value, units, sizeof units / sizeof *units, millionths);
}
