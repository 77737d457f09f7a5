/* The few things worth saying first. Each rule asks for enough evidence that a healthy program
 * meets none; docs/report.md lists them. */
#include <errno.h>
#include <string.h>

#include "common/query/figures.h"
#include "common/query/phrase.h"
#include "common/query/scan.h"

enum {
    MS = 1000000,
    STUCK_NS = 1000 * MS,
    SYNC_NS = 5 * MS,
    SYNC_CALLS = 50,
    LONG_SYNC_NS = 100 * MS,
    HEAVY_NS = 250 * MS,
    SLOW_MEAN_NS = MS,
    CONTENDED_NS = 10 * MS,
    STORM_CALLS = 500,
    CHEAP_STORM_CALLS = 10000,
    STORM_CALLS_PER_THREAD = 50,
    SMALL_CALLS = 1000,
    TINY_BYTES = 2,
    SMALL_BYTES = 16,
    ALLOCATOR_CALLS = 1000000,
    SAME_KIND = 3, /* at most, so that one cause does not crowd out the rest */
};

/* Other findings weigh the nanoseconds that they cost. */
#define WEIGHT_DEADLOCK UINT64_MAX
#define WEIGHT_STUCK (UINT64_MAX - 1)

#define SENTENCE(name) TEXT_LOCAL(name, 1024)

static void add(struct report *report, const char *kind, uint64_t weight, const struct text *text)
{
    struct finding *finding = list_add_new(&report->findings, report->pool, sizeof *finding);
    if (finding)
        *finding = (struct finding){kind, names_string(&report->names, text->bytes), weight};
}

static void find_deadlock(struct report *report, const struct deadlock *deadlock)
{
    SENTENCE(text);
    text_add(&text, "deadlock");
    const char *separator = ":";
    LIST_EACH (const struct open_call, open, &deadlock->calls) {
        text_format(&text, "%s %s (tid %d) waits for ", separator, open->call.thread->name,
                    open->call.thread->tid);
        if (open->call.function->flags & OP_JOINS)
            text_format(&text, "tid %d to end", open->holder->tid);
        else
            text_format(&text, "%s, held by tid %d",
                        open->call.lock ? names_lock(&report->names, open->call.lock) : "a lock",
                        open->holder->tid);
        separator = ";";
    }
    add(report, "deadlock", WEIGHT_DEADLOCK, &text);
}

static void find_stuck(struct report *report, const struct open_call *open)
{
    const struct call *call = &open->call;
    if (!open->innermost || open->deadlocked || call->idle || open->duration_ns < STUCK_NS ||
        !(call->function->flags & (OP_ON_FILE | OP_ON_LOCK)))
        return;
    SENTENCE(text);
    text_format(&text, "%s (tid %d) %s stuck in ", call->thread->name, call->thread->tid,
                call->thread->life == LIFE_RUNNING ? "is" : "was");
    phrase_open_call(&text, &report->names, open);
    add(report, "stuck", WEIGHT_STUCK, &text);
}

static bool is_sync(const struct function *function)
{
    return function->flags & OP_ON_FILE
               ? strstr(function->symbol, "sync") != NULL
               : !strcmp(function->symbol, "sync") || !strcmp(function->symbol, "msync");
}

/* A call that has not returned is a finding of its own. */
static uint64_t finished_ns(uint64_t ns, const struct counts *counts)
{
    return ns > counts->open_ns ? ns - counts->open_ns : 0;
}

/* A server is judged by the time in which it had work, however long it stood idle. */
static bool is_slow(const struct row *row)
{
    const struct counts *counts = &row->counts;
    const struct function *function = row->key.function;
    uint64_t ns = finished_ns(counts->self_ns, counts);
    if (row->key.idle || ns < crew_busy_ns(row->key.crew) / (is_sync(function) ? 10 : 2))
        return false;
    if (is_sync(function))
        return ns >= (counts->calls >= SYNC_CALLS ? SYNC_NS : LONG_SYNC_NS);
    return (function->flags & OP_ON_FILE || function_is_in(function, "@net")) && ns >= HEAVY_NS &&
           mean_of(ns, counts->calls) >= SLOW_MEAN_NS;
}

/* The file on which the calls of `whole` took longest. */
static const struct row *heaviest_part(const struct table *parts, const struct row *whole)
{
    LIST_EACH (const struct row, row, &parts->rows.entries) {
        if (row->key.function == whole->key.function && row->key.file &&
            (!whole->key.crew || row->key.crew == whole->key.crew) &&
            row->key.error == whole->key.error)
            return row;
    }
    return NULL;
}

static void add_spent(struct text *text, const struct report *report, const struct crew *crew,
                      uint64_t ns)
{
    bool mostly_idle = crew->idle_ns > crew->lifetime_ns / 2;
    phrase_crew(text, report, crew);
    text_format(text, " spent %s of %s %stime in ",
                SHARE(ns, mostly_idle ? crew_busy_ns(crew) : crew->lifetime_ns),
                crew->threads > 1 ? "their" : "its", mostly_idle ? "working " : "");
}

static void find_slow_call(struct report *report, const struct row *row)
{
    if (!is_slow(row))
        return;
    const struct row *part = heaviest_part(&report->subjects, row);
    if (part && part->counts.self_ns >= row->counts.self_ns - row->counts.self_ns / 5)
        row = part;
    SENTENCE(text);
    add_spent(&text, report, row->key.crew, row->counts.self_ns);
    text_add(&text, row->key.function->name);
    if (part)
        text_format(&text, "%s %s", row == part ? " on" : ", most of all on", part->key.file);
    text_format(&text, " (%s call%s, max %s)", COUNT(row->counts.calls), plural(row->counts.calls),
                DURATION(row->counts.max_ns));
    add(report, "slow-call", row->counts.self_ns, &text);
}

static void find_allocator(struct report *report, const struct crew *crew)
{
    struct counts sum = {0};
    LIST_EACH (const struct row, row, &crew->rows) {
        if (function_is_in(row->key.function, "@memory"))
            counts_add(&sum, &row->counts);
    }
    if (crew->allocator.calls < ALLOCATOR_CALLS || sum.self_ns < HEAVY_NS ||
        sum.self_ns < crew_busy_ns(crew) / 2)
        return;
    SENTENCE(text);
    add_spent(&text, report, crew, sum.self_ns);
    text_format(&text, "the allocator (%s calls for %s%s)", COUNT(crew->allocator.calls),
                BYTES(crew->allocator.bytes), sum.estimated ? "; time estimated" : "");
    add(report, "allocator", sum.self_ns, &text);
}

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
    SENTENCE(text);
    uint64_t each = (bytes + calls / 2) / calls;
    phrase_crew(&text, report, row->key.crew);
    text_format(&text, " made %s %s calls of %s%lu byte%s each on %s (%s in all)", COUNT(calls),
                function->name, bytes % calls ? "about " : "", each, plural(each), file,
                DURATION(row->counts.total_ns));
    add(report, "small-io", row->counts.total_ns, &text);
}

static void find_contended_lock(struct report *report, const struct row *row)
{
    const struct counts *counts = &row->counts;
    uint64_t wait_ns = finished_ns(counts->wait_ns, counts);
    if (!row->key.lock || wait_ns < CONTENDED_NS ||
        wait_ns < (report->elapsed_ns - report->paused_ns) / 10 * report->profiles)
        return;
    SENTENCE(text);
    text_format(&text,
                "lock %s is contended: threads waited %s for it in %s (%s of %s calls, max %s)",
                names_lock(&report->names, row->key.lock), DURATION(counts->wait_ns),
                row->key.function->name, COUNT(counts->contended), COUNT(counts->calls),
                DURATION(counts->max_ns));
    add(report, "contended-lock", counts->wait_ns, &text);
}

/* Many short processes that each try a few paths are no storm, nor is a search that costs next to
 * nothing. ENODATA is the usual answer to a question about extended attributes. */
static void find_error_storm(struct report *report, const struct row *row,
                             const struct table *files)
{
    struct row_key key = {.function = row->key.function, .rank = -1};
    const struct row *all = map_find(&report->functions.rows, &key, sizeof key);
    uint64_t failed = row->counts.errors - row->counts.retries, calls = all ? all->counts.calls : 0;
    if (!all || failed < STORM_CALLS * report->profiles || failed < calls / 4 ||
        failed < STORM_CALLS_PER_THREAD * all->threads || row->key.error == ENODATA)
        return;
    if (row->counts.timed && row->counts.total_ns < report->busy_ns / 50 &&
        failed < CHEAP_STORM_CALLS * report->profiles)
        return;
    SENTENCE(text);
    text_format(&text, "%s failed with %s %s times (%s of its calls, %s)", row->key.function->name,
                ERROR_NAME(row->key.error), COUNT(failed), SHARE(failed, calls),
                DURATION(row->counts.total_ns));
    const struct row *part = heaviest_part(files, row);
    if (part && strcmp(part->key.file, FOLDED_FILES) != 0)
        text_format(&text, ", %s %s", part->counts.calls == failed ? "all on" : "such as on",
                    part->key.file);
    add(report, "error-storm", row->counts.total_ns, &text);
}

static void find_error_storms(struct report *report)
{
    struct table errors = {.by = BY_ERROR}, files = {.by = BY_ERROR | BY_FILE};
    table_regroup(&errors, report->pool, &report->evidence);
    table_regroup(&files, report->pool, &report->evidence);
    LIST_EACH (const struct row, row, &errors.rows.entries)
        find_error_storm(report, row, &files);
}

static void find_contended_locks(struct report *report)
{
    struct table locks = {.by = BY_LOCK};
    table_regroup(&locks, report->pool, &report->evidence);
    LIST_EACH (const struct row, row, &locks.rows.entries)
        find_contended_lock(report, row);
}

static bool weighs_more(const void *a, const void *b, const void *context)
{
    (void)context;
    return ((const struct finding *)a)->weight > ((const struct finding *)b)->weight;
}

static void keep_weightiest(struct report *report)
{
    struct list *findings = &report->findings;
    list_sort(findings, report->pool, weighs_more, NULL);
    size_t kept = 0;
    LIST_EACH (struct finding, finding, findings) {
        size_t alike = 0;
        for (size_t i = 0; i < kept; i++)
            alike += !strcmp(((struct finding *)findings->items[i])->kind, finding->kind);
        if (alike < SAME_KIND && kept < REPORT_FINDINGS)
            findings->items[kept++] = finding;
    }
    findings->count = kept;
}

void findings_draw(struct report *report)
{
    LIST_EACH (const struct deadlock, deadlock, &report->deadlocks)
        find_deadlock(report, deadlock);
    LIST_EACH (const struct open_call, open, &report->unfinished)
        find_stuck(report, open);
    struct counts all = {0};
    LIST_EACH (const struct row, row, &report->overview.rows.entries) {
        find_slow_call(report, row);
        counts_add(&all, &row->counts);
    }
    LIST_EACH (const struct crew, crew, &report->crews.entries)
        find_allocator(report, crew);
    LIST_EACH (const struct row, row, &report->subjects.rows.entries)
        find_small_io(report, row);
    if (all.wait_ns >= CONTENDED_NS)
        find_contended_locks(report);
    if (all.errors >= STORM_CALLS)
        find_error_storms(report);
    keep_weightiest(report);
}
