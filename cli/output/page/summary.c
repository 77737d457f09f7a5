#include "cli/output/page/summary.h"

#include "common/query/figures.h"
#include "common/query/phrase.h"
#include "common/screen/labels.h"
#include "common/screen/run.h"
#include "common/screen/wrapper_hint.h"

enum { MOST_GROUPS = 200, MOST_LINES = 100, MOST_OPEN_CALLS = 200, LABEL_ROOM = 140 };

void summary_push_gap(struct json_object *array, const struct gap *gap)
{
    TEXT_LOCAL(line, 2048);
    phrase_gap(&line, gap);
    push_text(array, line.bytes);
}

void summary_push_gaps(struct json_object *array, const struct report *report)
{
    LIST_EACH (const struct gap, gap, &report->gaps.entries)
        summary_push_gap(array, gap);
}

static void put_findings(struct json_object *findings, const struct report *report)
{
    LIST_EACH (const struct finding, finding, &report->findings) {
        struct json_object *entry = push_object(findings);
        put_text(entry, "text", finding->text);
        put_text(entry, "options", finding->options);
    }
    if (report->straggler) {
        TEXT_LOCAL(line, 512);
        phrase_straggler(&line, report);
        struct json_object *entry = push_object(findings);
        put_text(entry, "text", line.bytes);
        put_text(entry, "options", "--by rank");
    }
}

static void put_line(struct json_object *object, struct report *report,
                     const struct thread_group *group, const struct breakdown_line *line)
{
    TEXT_LOCAL(label, 1024);
    label_line(&label, report, group, line, LABEL_ROOM);
    put_text(object, "label", label.bytes);
    put_number(object, "kind", line->kind);
    put_number(object, "ns", line->ns);
    if (line->row) {
        put_text(object, "name", line->row->key.function->name);
        put_number(object, "calls", line->row->counts.calls);
        put_flag(object, "estimated", line->row->counts.estimated);
    } else if (line->code) {
        put_text(object, "name", phrase_code_name(&report->names, line->code->function));
    }
}

static void put_group(struct json_object *object, struct report *report,
                      const struct thread_group *group)
{
    TEXT_LOCAL(name, 512);
    phrase_group(&name, report, group);
    put_text(object, "name", name.bytes);
    put_text(object, "program", group->program);
    put_text(object, "thread", group->name);
    put_number(object, "tid", (uint32_t)group->tid);
    put_number(object, "threads", group->threads);
    put_number(object, "ns", group->lifetime_ns);
    put_flag(object, "atLeast", group->end_is_guess);
    struct json_object *parts = put_array(object, "parts"), *lines = put_array(object, "lines");
    for (enum breakdown_kind kind = 0; kind < BREAKDOWN_KINDS; kind++)
        json_object_array_add(parts, json_object_new_uint64(group->breakdown->ns[kind]));
    const struct list *all = &group->breakdown->lines;
    for (size_t i = 0; i < all->count && i < MOST_LINES; i++)
        put_line(push_object(lines), report, group, all->items[i]);
    put_number(object, "lineCount", all->count);
}

static void put_accounts(struct json_object *object, struct report *report)
{
    struct json_object *kinds = put_array(object, "kinds"), *groups = put_array(object, "groups");
    for (enum breakdown_kind kind = 0; kind < BREAKDOWN_KINDS; kind++)
        push_text(kinds, label_kind(kind));
    const struct list *all = &report->groups.entries;
    for (size_t i = 0; i < all->count && i < MOST_GROUPS; i++)
        put_group(push_object(groups), report, all->items[i]);
    put_number(object, "groupCount", all->count);
}

static void put_open_calls(struct json_object *object, struct report *report)
{
    struct json_object *calls = put_array(object, "unfinished");
    size_t count = 0;
    LIST_EACH (const struct open_call, open, &report->unfinished) {
        if (!open->innermost || count++ >= MOST_OPEN_CALLS)
            continue;
        TEXT_LOCAL(line, 8192);
        text_format(&line, "%s (tid %d) %s ", open->call.thread->name, open->call.thread->tid,
                    open->call.idle ? "waits in" : "is in");
        phrase_open_call(&line, &report->names, open);
        push_text(calls, line.bytes);
    }
    put_number(object, "unfinishedCount", count);
}

void summary_put(struct json_object *object, struct report *report)
{
    TEXT_LOCAL(headline, 1024);
    TEXT_LOCAL(command, 8192);
    screen_title(&(struct screen){report, .out = &headline});
    phrase_command(&command, report, "");
    TEXT_LOCAL(hint, 4096);
    wrapper_hint_advise(report, &hint);
    put_text(object, "hint", hint.bytes);
    put_text(object, "program", report->program ?: "no program");
    put_text(object, "headline", headline.bytes);
    put_text(object, "command", command.bytes);
    put_text(object, "host", report->host);
    put_number(object, "startMs", report->start_ns / 1000000);
    put_number(object, "elapsed", report->elapsed_ns);
    put_number(object, "overhead", report->overhead_ns);
    put_flag(object, "estimated", report->estimated);
    put_findings(put_array(object, "findings"), report);
    summary_push_gaps(put_array(object, "gaps"), report);
    put_accounts(object, report);
    put_open_calls(object, report);
}
