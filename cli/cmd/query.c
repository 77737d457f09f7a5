#include "cli/cmd/query.h"

#include <stdio.h>
#include <unistd.h>

#include "cli/model/symbols.h"
#include "cli/output/column_options.h"
#include "cli/output/where_option.h"
#include "cli/term/colour.h"
#include "cli/term/message.h"
#include "common/base/quantity.h"
#include "common/query/kinds.h"
#include "common/query/phrase.h"
#include "common/query/where.h"
#include "common/screen/grid.h"
#include "common/settings/pattern.h"
#include "common/settings/settings.h"

/* All the values of one option, as a pattern list. */
struct patterns {
    char bytes[1 << 17];
    struct text text;
};

static bool add_patterns(struct patterns *patterns, const char *flag, const char *value,
                         const char **result)
{
    struct settings scratch;
    TEXT_LOCAL(complaint, 256);
    if (!settings_set(&scratch, SETTING_ONLY, value, flag, &complaint)) {
        message("%s", complaint.bytes);
        return false;
    }
    patterns->text.bytes = patterns->bytes;
    patterns->text.capacity = sizeof patterns->bytes;
    text_format(&patterns->text, "%s,", value);
    const char *list = patterns->bytes;
    if (pattern_next(&list, &(struct pattern){0}))
        *result = patterns->bytes;
    if (patterns->text.cut)
        message("%s takes at most %zu bytes of patterns", flag, sizeof patterns->bytes - 1);
    return !patterns->text.cut;
}

static bool choose_kind(struct report_request *request, enum row_kind kind)
{
    bool is_free = request->kind == ROWS_CALLS || request->kind == kind;
    if (!is_free)
        message("--cpu and --heap each choose what the rows are; give one of them");
    request->kind = kind;
    return is_free;
}

bool query_take_option(int option, char *value, struct report_request *request)
{
    static struct patterns only, skip;
    static struct span_option span;
    switch (option) {
    case OPTION_CPU:
        return choose_kind(request, ROWS_CPU);
    case OPTION_HEAP:
        return choose_kind(request, ROWS_HEAP);
    case OPTION_BY:
        return columns_parse_dimensions(value, &request->by);
    case OPTION_PER:
        return columns_parse_roll_up(value, request);
    case OPTION_WHERE:
        if (!where_parse(value, request))
            return false;
        if (!request->span && where_asks_for(request, BY_TIME))
            span_option_apply(&span, request);
        return true;
    case OPTION_SINCE:
    case OPTION_UNTIL:
        return span_option_parse(&span, option == OPTION_UNTIL, value, request);
    case OPTION_ONLY:
        return add_patterns(&only, "--only", value, &request->only);
    default:
        return add_patterns(&skip, "--skip", value, &request->skip);
    }
}

bool query_check_history(const struct report_request *request)
{
    const struct kind *kind = &kinds[request->kind];
    if (kind->has_history || !request_uses_history(request))
        return true;
    message("%s has no history, so it takes no --since, --until or --by time", kind->option);
    return false;
}

bool query_check_span(const struct report *report)
{
    if (!report->request.span || report->span.since_ns < report->span.until_ns)
        return true;
    TEXT_LOCAL(line, 256);
    span_describe(&line, report);
    message("%s", line.bytes);
    return false;
}

bool query_parse_top(const char *value, uint64_t *top)
{
    if (quantity_count(value, top) && *top)
        return true;
    message("bad value '%s'; --top takes a number of rows, at least 1", value);
    return false;
}

bool query_fix_source(struct model_request *request, int path_count, char **paths)
{
    static char *newest;
    if (!path_count && !(newest = model_newest()))
        return false;
    request->paths = path_count ? paths : &newest;
    request->path_count = path_count ? (size_t)path_count : 1;
    request->symbols = symbols_create(SYMBOLS_FULL);
    return true;
}

struct text *query_stdout(void)
{
    static char bytes[1 << 16];
    static struct text out;
    out = (struct text){.bytes = bytes, .capacity = sizeof bytes, .drain = query_flush};
    grid_set_screen_width(colour_terminal_width(STDOUT_FILENO));
    return &out;
}

void query_flush(struct text *out)
{
    fwrite(out->bytes, 1, out->size, stdout);
    out->size = 0;
}

void query_mention_gaps(const struct report *report)
{
    LIST_EACH (const struct gap, gap, &report->gaps.entries) {
        TEXT_LOCAL(line, 2048);
        phrase_gap(&line, gap);
        message("gap: %s", line.bytes);
    }
}
