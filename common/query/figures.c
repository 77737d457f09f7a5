#include "common/query/figures.h"

#include "common/base/text.h"
#include "common/format/outcome.h"

static struct text writer(struct figure *figure)
{
    return (struct text){.bytes = figure->text, .capacity = sizeof figure->text};
}

struct figure figure_count(uint64_t count)
{
    struct figure figure;
    char digits[TEXT_MOST_DIGITS], *end = text_put_digits(digits, count), *to = figure.text;
    for (const char *digit = digits; digit != end; digit++) {
        if (digit != digits && (end - digit) % 3 == 0)
            *to++ = ',';
        *to++ = *digit;
    }
    *to = '\0';
    return figure;
}

struct figure figure_bytes(uint64_t bytes)
{
    struct figure figure;
    struct text text = writer(&figure);
    size_t unit = 0;
    uint64_t scale = 1;
    for (; unit < 6 && bytes >= scale * 1000 - scale / 2; unit++)
        scale *= 1000;
    uint64_t tenths = unit ? (bytes / (scale / 20) + 1) / 2 : 0;
    if (!unit)
        text_format(&text, "%luB", bytes);
    else if (tenths < 1000)
        text_format(&text, "%lu.%lu%cB", tenths / 10, tenths % 10, " kMGTPE"[unit]);
    else
        text_format(&text, "%lu%cB", (bytes / (scale / 2) + 1) / 2, " kMGTPE"[unit]);
    return figure;
}

struct figure figure_duration(uint64_t ns)
{
    struct figure figure;
    struct text text = writer(&figure);
    text_duration(&text, ns);
    return figure;
}

struct figure figure_share(uint64_t part, uint64_t whole)
{
    struct figure figure;
    for (; whole >> 50; whole >>= 1)
        part >>= 1;
    uint64_t permille = part >= whole ? (part ? 1000 : 0) : (part * 2000 / whole + 1) / 2;
    char *at = figure.text;
    if (permille < 100) {
        *at++ = (char)('0' + permille / 10);
        *at++ = '.';
        *at++ = (char)('0' + permille % 10);
    } else {
        at = text_put_digits(at, part >= whole ? 100 : (part * 200 / whole + 1) / 2);
    }
    memcpy(at, "%", sizeof "%");
    return figure;
}

struct figure figure_error(uint32_t outcome)
{
    struct figure figure;
    struct text text = writer(&figure);
    outcome_name(&text, outcome);
    return figure;
}
