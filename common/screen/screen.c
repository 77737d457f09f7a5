#include "common/screen/screen.h"

#include <string.h>

#include "common/base/text.h"
#include "common/query/figures.h"
#include "common/query/phrase.h"
#include "common/screen/wrap.h"

/* From this squeeze on, there are no blank lines, and a sentence gets two lines at most. */
enum { TIGHT = 4, TIGHT_LINES = 2, USUAL_LINES = 4, LONGEST_TEXT = 4096 };

/* So many gaps with one cause share a line, which names up to the second number. */
enum { LEAST_ALIKE = 3, MOST_ALIKE = 12 };

size_t screen_most(const struct screen *screen, size_t usual)
{
    size_t eighths = screen->squeeze < SCREEN_EIGHTHS ? SCREEN_EIGHTHS - screen->squeeze : 0;
    return screen->style.top ?: (usual * eighths + SCREEN_EIGHTHS - 1) / SCREEN_EIGHTHS ?: 1;
}

size_t screen_most_or_usual(const struct screen *screen, size_t usual)
{
    return screen->style.top && screen->style.top < usual ? usual : screen_most(screen, usual);
}

static void add_colour(const struct screen *screen, const char *code)
{
    if (screen->style.colour && code)
        text_format(screen->out, "\033[%sm", code);
}

static size_t sentence_lines(const struct screen *screen)
{
    return screen->squeeze < TIGHT ? USUAL_LINES : TIGHT_LINES;
}

void screen_text(const struct screen *screen, const char *code, const char *format, ...)
{
    TEXT_LOCAL(line, LONGEST_TEXT);
    TEXT_LOCAL(escaped, LONGEST_TEXT);
    va_list arguments;
    va_start(arguments, format);
    text_vformat(&line, format, arguments);
    va_end(arguments);
    text_escaped(&escaped, line.bytes, line.size);
    add_colour(screen, code);
    if (screen->width)
        wrap_line(screen->out, escaped.bytes, screen->width, sentence_lines(screen));
    else
        text_add(screen->out, escaped.bytes);
    add_colour(screen, code ? "0" : NULL);
    text_add(screen->out, "\n");
}

void screen_space(const struct screen *screen)
{
    text_add(screen->out, screen->squeeze < TIGHT ? "\n" : "");
}

void screen_heading(const struct screen *screen, const char *heading)
{
    screen_space(screen);
    screen_text(screen, "1", "%s", heading);
}

struct figure screen_time(const struct counts *counts, uint64_t ns)
{
    struct figure figure = {""};
    struct text text = {.bytes = figure.text, .capacity = sizeof figure.text};
    if (!counts->timed && !counts->total_ns)
        return figure;
    if (counts->estimated)
        text_add(&text, "~");
    text_duration(&text, ns);
    return figure;
}

struct figure screen_count(const struct counts *counts, uint64_t calls)
{
    struct figure figure = figure_count(calls);
    if (counts->is_partial)
        memcpy(figure.text + strlen(figure.text), "+", sizeof "+");
    return figure;
}

struct figure screen_all_calls(const struct report *report, uint64_t calls)
{
    return screen_count(&(struct counts){.is_partial = report->has_partial_counts}, calls);
}

/* What a gap must have in common with others of its kind, to share a line. NULL if it cannot. */
static const char *shared_cause(const struct gap *gap)
{
    return gap->cause ?: strcmp(gap->kind, "untraced-calls") != 0 ? NULL : gap->detail;
}

/* How many gaps from `first` on are of one kind, and have one cause. */
static size_t count_alike(const struct list *gaps, size_t first)
{
    const struct gap *lead = gaps->items[first];
    size_t end = first + 1;
    while (end < gaps->count && shared_cause(lead)) {
        const struct gap *gap = gaps->items[end];
        if (strcmp(gap->kind, lead->kind) != 0 ||
            strcmp(shared_cause(gap) ?: "", shared_cause(lead)) != 0)
            break;
        end++;
    }
    return end - first;
}

/* The list ends early, where a cut in its middle would join one subject's start to another's end.
 */
static void add_alike(const struct screen *screen, struct text *line, size_t first, size_t count)
{
    enum { LOST_IN_WRAPPING = 30 }; /* on each line, or taken by the count of the rest */
    const struct list *gaps = &screen->report->gaps.entries;
    size_t room = screen->width ? (screen->width - LOST_IN_WRAPPING) * sentence_lines(screen)
                                : SIZE_MAX,
           named = 0;
    const struct gap *lead = gaps->items[first];
    text_format(line, "%s, %s:", lead->kind, shared_cause(lead));
    for (; named < count && named < MOST_ALIKE; named++) {
        const struct gap *gap = gaps->items[first + named];
        const char *subject = gap->mention ?: gap->subject;
        if (named && line->size + strlen(subject) > room)
            break;
        text_format(line, "%s %s", named ? ";" : "", subject);
    }
    if (count > named)
        text_format(line, "; and %s more", COUNT(count - named));
}

void screen_gaps(const struct screen *screen, size_t most)
{
    const struct list *gaps = &screen->report->gaps.entries;
    if (gaps->count)
        screen_heading(screen, "Gaps");
    size_t told = 0;
    for (size_t lines = 0; told < gaps->count && lines < most; lines++) {
        TEXT_LOCAL(line, 2048);
        size_t alike = count_alike(gaps, told);
        if (alike < (((const struct gap *)gaps->items[told])->cause ? 2 : LEAST_ALIKE)) {
            phrase_gap(&line, gaps->items[told++]);
        } else {
            add_alike(screen, &line, told, alike);
            told += alike;
        }
        screen_text(screen, NULL, "  %s", line.bytes);
    }
    if (gaps->count > told)
        screen_text(screen, NULL, "  and %s more (cprof report --format json lists all)",
                    COUNT(gaps->count - told));
}

static bool is_missed_more(const void *a, const void *b, const void *context)
{
    (void)context;
    const struct missing_names *one = a, *other = b;
    return one->shown_ns != other->shown_ns ? one->shown_ns > other->shown_ns
                                            : one->places > other->places;
}

void screen_missing_names(const struct screen *screen, size_t most)
{
    struct list *all = &screen->report->names.missing.entries;
    list_sort(all, screen->report->pool, is_missed_more, NULL);
    for (size_t i = 0; i < all->count && i < most; i++) {
        const struct missing_names *missing = all->items[i];
        screen_text(screen, NULL, "For names and lines in %s: %s", missing->subject,
                    missing->remedy);
    }
}

void screen_timing_note(const struct screen *screen)
{
    if (screen->report->has_partial_counts || screen->report->left_out.is_shown)
        screen_text(screen, NULL,
                    "~ marks times that are estimated or partial; + marks a count "
                    "that the budget may have cut short");
    else if (screen->report->estimated)
        screen_text(screen, NULL, "~ marks times estimated from samples; counts are exact");
    if (screen->report->timing == TIMING_OFF)
        screen_text(screen, NULL, "Timing was off: calls were only counted");
}
