#include "common/query/findings/small_io.h"

#include "common/query/findings/finding.h"

enum { SMALL_CALLS = 1000, TINY_BYTES = 2, SMALL_BYTES = 16 };

/* Pipes and sockets carry short messages by design, so only the shortest count there. */
static void find_small_io(struct report *report, const struct row *row)
{
    const struct function *function = row->key.function;
    const char *file = row->key.file;
    uint64_t calls = row->counts.calls - row->counts.errors, bytes = row->counts.bytes;
    if (!(function->flags & (OP_READS | OP_WRITES)) || function_is_in(function, "@stdio") ||
        !file || calls < SMALL_CALLS * report->profiles || bytes < calls / 2 ||
        bytes / calls > (file[0] == '/' ? SMALL_BYTES : TINY_BYTES))
        return;
    FINDING_SENTENCE(text);
    uint64_t each = (bytes + calls / 2) / calls;
    phrase_group(&text, report, row->key.group);
    text_format(&text, " made %s %s calls of %s%lu byte%s each on %s", COUNT(calls), function->name,
                bytes % calls ? "about " : "", each, plural(each), file);
    if (row->counts.total_ns)
        text_format(&text, " (%s in all)", DURATION(row->counts.total_ns));
    finding_add(report, row->counts.total_ns, &text);
    finding_ask(report, "--by file,site --sort calls", function->name);
}

void small_io_find(struct report *report)
{
    LIST_EACH (const struct row, row, &report->subjects.rows.entries)
        find_small_io(report, row);
}
