#include "common/query/findings/finding.h"

#include "common/query/overview/breakdown_line.h"

void finding_add(struct report *report, uint64_t weight, const struct text *sentence)
{
    struct finding *finding = list_add_new(&report->findings, report->pool, sizeof *finding);
    if (finding)
        *finding =
            (struct finding){NULL, names_string(&report->names, sentence->bytes), .weight = weight};
}

void finding_ask(struct report *report, const char *options, const char *function)
{
    enum { LONGEST_PATTERN = 48 };
    const struct list *findings = &report->findings;
    if (!findings->count)
        return;
    TEXT_LOCAL(words, 256);
    text_add(&words, options);
    /* Other names would have to be escaped as patterns too, and the line grows long. */
    if (strlen(function) <= LONGEST_PATTERN && !strpbrk(function, " ,\\*?[<(@{")) {
        text_add(&words, " --only ");
        phrase_shell_word(&words, function);
    }
    ((struct finding *)findings->items[findings->count - 1])->options =
        names_string(&report->names, words.bytes);
}

uint64_t finding_returned_ns(uint64_t ns, const struct counts *counts)
{
    return ns > counts->open_ns ? ns - counts->open_ns : 0;
}

const struct row *finding_heaviest_file(const struct table *parts, const struct row *whole)
{
    LIST_EACH (const struct row, row, &parts->rows.entries) {
        if (row->key.function == whole->key.function && row->key.file &&
            (!whole->key.group || row->key.group == whole->key.group) &&
            row->key.error == whole->key.error)
            return row;
    }
    return NULL;
}

uint64_t finding_working_ns(const struct thread_group *group)
{
    return group->breakdown ? breakdown_working_ns(group->breakdown) : thread_group_busy_ns(group);
}

void finding_add_spent(struct text *text, const struct report *report,
                       const struct thread_group *group, uint64_t ns)
{
    bool mostly_idle = group->idle_ns > group->lifetime_ns / 2;
    phrase_group(text, report, group);
    text_format(text, " spent %s of %s %stime in ",
                SHARE(ns, mostly_idle ? thread_group_busy_ns(group) : group->lifetime_ns),
                group->threads > 1 ? "their" : "its", mostly_idle ? "working " : "");
}

struct counts finding_all_counts(const struct report *report)
{
    struct counts all = {0};
    LIST_EACH (const struct row, row, &report->overview.rows.entries)
        counts_add(&all, &row->counts);
    return all;
}
