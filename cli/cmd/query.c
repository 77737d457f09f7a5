#include "cli/cmd/query.h"

#include <stdio.h>
#include <unistd.h>

#include "cli/model/symbols.h"
#include "cli/term/colour.h"
#include "cli/term/message.h"
#include "common/base/quantity.h"
#include "common/query/phrase.h"
#include "common/screen/grid.h"
#include "common/settings/pattern.h"
#include "common/settings/settings.h"

bool query_parse_only(const char *value, struct report_request *request)
{
    static char bytes[1 << 17];
    static struct text only;
    struct settings scratch;
    TEXT_LOCAL(complaint, 256);
    if (!settings_set(&scratch, SETTING_ONLY, value, "--only", &complaint)) {
        message("%s", complaint.bytes);
        return false;
    }
    only.bytes = bytes;
    only.capacity = sizeof bytes;
    text_format(&only, "%s,", value);
    const char *list = bytes;
    if (pattern_next(&list, &(struct pattern){0}))
        request->only = bytes;
    if (only.cut)
        message("--only takes at most %zu bytes of patterns", sizeof bytes - 1);
    return !only.cut;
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
