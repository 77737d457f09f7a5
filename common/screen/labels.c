#include "common/screen/labels.h"

#include "common/query/figures.h"
#include "common/query/overview/beneath.h"
#include "common/query/phrase.h"
#include "common/screen/fit.h"

enum { NAME_ROOM = 44, LEAST_SUBJECT_ROOM = 12 };

/* A text, and the cells that it should keep within. */
struct label {
    struct text *text;
    struct report *report;
    size_t room;
};

static void cut_at(struct text *text, size_t size)
{
    text->bytes[text->size = size] = '\0';
}

/* Takes back what was added after `size` bytes, if the label has grown too wide. */
static bool take_back_excess(struct text *text, size_t size, size_t room)
{
    bool is_too_wide = fit_width(text->bytes) > room;
    if (is_too_wide)
        cut_at(text, size);
    return is_too_wide;
}

static bool is_part_of(const struct row *part, const struct row *whole)
{
    return part->key.group == whole->key.group && part->key.function == whole->key.function &&
           part->key.idle == whole->key.idle;
}

/* A few calls can take most of the time just by being preempted, which says nothing of their file.
 */
static bool is_most_of(const struct row *part, const struct row *whole)
{
    const struct counts *some = &part->counts, *all = &whole->counts;
    uint64_t queued_ns = some->calls < all->calls / 2 ? whole->queued_ns : 0;
    uint64_t ns = excess_of(some->total_ns, queued_ns);
    return ns >= excess_of(all->total_ns, queued_ns) / 2 && (ns || some->calls >= all->calls / 2);
}

/* The calls on the file or lock that took most of a row's time, or NULL. Only a lock that was
 * waited for is news. */
static const struct row *main_part(const struct report *report, const struct row *whole)
{
    if (!(whole->key.function->flags & (OP_ON_FILE | OP_ON_LOCK)))
        return NULL;
    LIST_EACH (const struct row, row, &report->subjects.rows.entries) {
        if (!is_part_of(row, whole))
            continue;
        bool is_news = row->key.file || (row->key.lock && row->counts.contended);
        return is_news && is_most_of(row, whole) ? row : NULL;
    }
    return NULL;
}

static void add_subject(const struct label *label, const struct row *part, bool is_all)
{
    const struct row_key *key = &part->key;
    struct text *text = label->text;
    if (key->file && !strcmp(key->file, FOLDED_FILES)) {
        text_add(text, " on many files");
        return;
    }
    text_add(text, is_all ? " on " : " mostly on ");
    size_t room =
        excess_of(label->room, fit_width(text->bytes) + LEAST_SUBJECT_ROOM) + LEAST_SUBJECT_ROOM;
    if (key->file)
        fit_ends(text, key->file, room);
    else
        fit_start(text, names_lock(&label->report->names, key->lock), room);
}

static const struct row *most_failed(const struct table *table)
{
    const struct row *most = NULL;
    LIST_EACH (const struct row, row, &table->rows.entries) {
        if (!most || row->counts.errors > most->counts.errors)
            most = row;
    }
    return most;
}

/* The commonest error among a row's calls. */
struct failure {
    uint16_t error;
    bool has_others;
    const struct row *subject; /* a part whose file or lock had most of them, or NULL */
    bool is_all;               /* that had them all */
};

/* Whether a part of `whole` has failures: any, or with `error` if that is not 0. */
static bool has_failed(const struct row *part, const struct row *whole, uint16_t error)
{
    return is_part_of(part, whole) && part->counts.errors > part->counts.retries &&
           (!error || part->key.error == error);
}

static bool have_one_subject(const struct row *a, const struct row *b)
{
    return a->key.file == b->key.file && a->key.lock == b->key.lock;
}

/* A majority vote, which needs no table of what may be many thousands of files. If any subject had
 * most of the failures, it is this part's. */
static const struct row *elect_subject(const struct report *report, const struct row *whole,
                                       uint16_t error)
{
    const struct row *leader = NULL;
    uint64_t lead = 0;
    LIST_EACH (const struct row, row, &report->evidence.rows.entries) {
        if (!has_failed(row, whole, error))
            continue;
        if (leader && have_one_subject(row, leader)) {
            lead += row->counts.errors;
        } else if (row->counts.errors <= lead) {
            lead -= row->counts.errors;
        } else {
            lead = row->counts.errors - lead;
            leader = row;
        }
    }
    return leader;
}

/* False if the row has none that is worth naming. */
static bool find_failure(const struct report *report, const struct row *whole,
                         struct failure *failure)
{
    if (whole->key.idle || whole->counts.errors <= whole->counts.retries)
        return false;
    struct table errors = {.by = BY_ERROR};
    LIST_EACH (const struct row, row, &report->evidence.rows.entries) {
        if (has_failed(row, whole, 0))
            table_add(&errors, report->pool, &row->key, &row->counts, false);
    }
    const struct row *commonest = most_failed(&errors);
    const struct row *leader =
        commonest ? elect_subject(report, whole, commonest->key.error) : NULL;
    if (!leader)
        return false;
    uint64_t its = 0, all = commonest->counts.errors;
    LIST_EACH (const struct row, row, &report->evidence.rows.entries) {
        if (has_failed(row, whole, commonest->key.error) && have_one_subject(row, leader))
            its += row->counts.errors;
    }
    *failure = (struct failure){commonest->key.error, errors.rows.entries.count > 1,
                                its > all / 2 ? leader : NULL, its == all};
    return true;
}

/* `named` is the subject that the label already names, or NULL. An error stands beside it only if
 * it happened there alone. Otherwise it gets a subject of its own. */
static void add_failure(const struct label *label, const struct failure *failure,
                        const struct row *named)
{
    struct text *text = label->text;
    const struct row *subject = failure->subject;
    const char *others = failure->has_others ? ", ..." : "";
    if (!named || (subject && failure->is_all && have_one_subject(subject, named))) {
        text_format(text, " (%s%s)", ERROR_NAME(failure->error), others);
        return;
    }
    text_format(text, "; %s", ERROR_NAME(failure->error));
    if (subject && (subject->key.file || subject->key.lock))
        add_subject(label, subject, failure->is_all);
    else
        text_add(text, failure->is_all ? " elsewhere" : " on several");
    text_add(text, others);
}

/* The subject and the failure, each unless it is NULL. */
static void add_details(const struct label *label, const struct row *row, const struct row *part,
                        const struct failure *failure)
{
    TEXT_LOCAL(error, 64);
    if (failure)
        add_failure(&(struct label){&error, label->report, SIZE_MAX}, failure, NULL);
    if (part)
        add_subject(&(struct label){label->text, label->report, excess_of(label->room, error.size)},
                    part, part->counts.calls == row->counts.calls);
    if (failure)
        add_failure(label, failure, part);
}

/* Details that do not fit are left out whole, so that the function's name is the last to be cut. */
static void add_call(struct text *text, struct report *report, const struct row *row, size_t room)
{
    const struct function *function = row->key.function;
    TEXT_LOCAL(name, 4 * NAME_ROOM);
    phrase_function(&name, &report->names, function, NAME_ROOM);
    fit_start(text, name.bytes, 2 * NAME_ROOM);
    if (function_is_annotation(function) &&
        strcmp(function->name, function_class_name(function)) != 0)
        text_format(text, " [%s]", function_class_name(function));
    struct label label = {text, report, room};
    size_t name_end = text->size;
    struct failure found;
    const struct failure *failure = find_failure(report, row, &found) ? &found : NULL;
    add_details(&label, row, main_part(report, row), failure);
    if (take_back_excess(text, name_end, room))
        add_details(&label, row, NULL, failure);
    take_back_excess(text, name_end, room);
}

/* A scope or a chosen call holds the time of the code inside it, which has no line of its own. */
static void add_inner_code(struct text *text, struct report *report,
                           const struct breakdown_line *line)
{
    const struct function *function = line->row->key.function;
    const struct code_use *code = line->code;
    if (!code || !code->frame || code->ns < line->ns / 3 ||
        !(function_is_chosen(function) || function_is_annotation(function)))
        return;
    const char *name = phrase_code_name(&report->names, code->function);
    if (strncmp(name, function->name, strlen(name)) == 0)
        return;
    text_format(text, ", %s in ",
                SHARE(code->ns, line->ns > line->cpu_ns ? line->ns : line->cpu_ns));
    phrase_site(text, name);
}

/* What a line with neither a row nor a frame stands for, if its start does not say. */
static void add_sentence(struct text *text, const struct thread_group *group,
                         enum breakdown_kind kind)
{
    if (kind == BREAKDOWN_CODE)
        text_add(text, CODE_UNSAMPLED);
    else if (kind == BREAKDOWN_WAIT)
        text_add(text, "OpenMP's barriers and locks (inferred)");
    else if (kind != BREAKDOWN_ELSEWHERE)
        return;
    else if (!group->has_totals)
        text_add(text, "elsewhere: its own code, and untraced calls");
    else if (group->major_faults)
        text_format(text, "asleep in no traced call; %s major fault%s", COUNT(group->major_faults),
                    plural(group->major_faults));
    else
        text_add(text, "asleep in no traced call, or stopped");
}

/* For our own sentences, whose first clause can stand alone. */
static void keep_first_clause(struct text *text, size_t room)
{
    for (size_t size = 1; size < text->size && text->size > room; size++) {
        const char *at = text->bytes + size;
        if (*at == ',' || *at == ';' || (!strncmp(at, " (", 2) && at[-1] != ':'))
            cut_at(text, size);
    }
}

const char *label_kind(enum breakdown_kind kind)
{
    static const char whats[BREAKDOWN_KINDS][20] = {
        [BREAKDOWN_CODE] = "computing", [BREAKDOWN_ANNOTATED] = "in annotated code",
        [BREAKDOWN_CALL] = "in calls",  [BREAKDOWN_WAIT] = "waiting",
        [BREAKDOWN_QUEUE] = "runnable", [BREAKDOWN_THROTTLED] = "throttled",
        [BREAKDOWN_OWN] = "in cprof",   [BREAKDOWN_ELSEWHERE] = "elsewhere",
    };
    return whats[kind];
}

void label_line(struct text *text, struct report *report, const struct thread_group *group,
                const struct breakdown_line *line, size_t room)
{
    static const char starts[BREAKDOWN_KINDS][48] = {
        [BREAKDOWN_CODE] = "CPU: ",
        [BREAKDOWN_WAIT] = "waiting: ",
        [BREAKDOWN_QUEUE] = "waiting for a CPU (preempted, or just woken)",
        [BREAKDOWN_THROTTLED] = "throttled by its cgroup's CPU limit",
        [BREAKDOWN_OWN] = "cprof's own code",
    };
    text_add(text, starts[line->kind]);
    if (line->row) {
        add_call(text, report, line->row, room);
        size_t call_end = text->size;
        add_inner_code(text, report, line);
        take_back_excess(text, call_end, room);
    } else if (line->code && line->code->frame) {
        phrase_code(text, report, line->code->frame, room);
    } else {
        add_sentence(text, group, line->kind);
        keep_first_clause(text, room);
    }
}
