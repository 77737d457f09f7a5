#include "common/screen/summary.h"

#include "common/query/read/engine.h"
#include "common/query/report.h"
#include "common/query/symbol_table.h"
#include "common/screen/first_screen.h"
#include "common/store/reader.h"

static void *grow(struct pool *pool, size_t size)
{
    return ((const struct summary_request *)pool->context)->allocate(size);
}

void summary_print(const struct summary_request *request, struct text *out)
{
    struct pool pool = {grow, .context = (void *)request};
    struct reader reader = {request->profile, request->profile_bytes, &pool, .live = true};
    if (reader_open(&reader) != READER_READY)
        return;
    reader.now_ns = reader_moment(&reader, request->now_ticks);
    reader.ending_pid = request->ending_pid;
    struct report report;
    report_start(&report, &pool, &(struct report_request){.want = WANT_OVERVIEW | WANT_SLOWEST});
    report.names.resolver = symbol_table_resolve;
    engine_add(&report, &reader, request->path);
    engine_finish(&report);
    first_screen_print(&report, &(struct summary_style){.ranks_word = request->ranks_word}, out);
}
