#include "cli/cmd/list_inside.h"

#include <stdlib.h>

#include "cli/inside/planning.h"
#include "cli/model/heap_pool.h"
#include "cli/term/message.h"

enum { LINE_BYTES = 8192 };

static void print_line(const char *module, const char *name, const char *remark)
{
    TEXT_LOCAL(line, LINE_BYTES);
    TEXT_LOCAL(escaped, 4 * LINE_BYTES);
    text_format(&line, *remark ? "%-22s %-32s  %s" : "%-22s %s%s", module, name, remark);
    text_escaped(&escaped, line.bytes, line.size);
    puts(escaped.bytes);
}

static void print_module(const struct planning *planning)
{
    LIST_EACH (const struct body, body, &planning->code.bodies) {
        if (!body->is_chosen)
            continue;
        TEXT_LOCAL(name, LINE_BYTES / 2);
        TEXT_LOCAL(remark, 512);
        code_name_body(body, &name);
        if (body->refusal)
            text_format(&remark, "left alone: %s", body->refusal);
        print_line(planning->code.name, name.bytes, remark.bytes);
    }
    LIST_EACH (const struct inlined_function, function, &planning->inlined.functions.entries) {
        TEXT_LOCAL(remark, 1024);
        inlined_describe(function, &remark);
        if (function->places)
            print_line(planning->code.name, function->name, remark.bytes);
    }
}

/* The program's planning gathers which patterns have matched. */
static bool list_library(const char *path, const char *patterns, struct planning *program)
{
    struct planning planning;
    planning_run(&planning, path, text_basename(path), patterns, "");
    bool has_read = !planning.problem;
    if (has_read)
        print_module(&planning);
    else
        message("%s: %s", path, planning.problem);
    for (size_t i = 0; i < planning.choice.patterns.count; i++)
        ((struct choice_pattern *)program->choice.patterns.items[i])->has_matched |=
            ((struct choice_pattern *)planning.choice.patterns.items[i])->has_matched;
    planning_free(&planning);
    return has_read;
}

static bool explain_unmatched(const struct planning *program)
{
    bool all_matched = true;
    LIST_EACH (const struct choice_pattern, entry, &program->choice.patterns) {
        TEXT_LOCAL(hint, 1024);
        if (entry->has_matched)
            continue;
        planning_hint(program, entry->pattern, &hint);
        message("nothing matches '%s': %s", entry->pattern.text, hint.bytes);
        all_matched = false;
    }
    return all_matched;
}

static char *join(const struct pattern *patterns, size_t count)
{
    char *list;
    size_t bytes;
    FILE *stream = open_memstream(&list, &bytes);
    for (size_t i = 0; i < count; i++)
        fprintf(stream, "%s%.*s", i ? "," : "", (int)patterns[i].size, patterns[i].text);
    fputs(count ? "" : "*", stream);
    fclose(stream);
    return list;
}

int list_inside(const struct linkage *linkage, const struct pattern *patterns, size_t count)
{
    char *list = join(patterns, count);
    struct planning program;
    planning_run(&program, *linkage->paths, text_basename(*linkage->paths), list, "");
    bool is_fine = !program.problem;
    if (is_fine) {
        print_module(&program);
        for (const char **path = linkage->paths + 1; count && *path; path++)
            is_fine &= list_library(*path, list, &program);
        fflush(stdout);
        is_fine &= explain_unmatched(&program);
    } else {
        message("%s: %s", *linkage->paths, program.problem);
    }
    planning_free(&program);
    free(list);
    return is_fine ? EXIT_SUCCESS : EXIT_FAILURE;
}

static bool holds_match(const char *path, const char *pattern)
{
    struct pool pool = heap_pool();
    struct code code;
    struct choice choice;
    bool holds = false;
    if (!code_open(&code, &pool, path, text_basename(path))) {
        choice_start(&choice, &code, pattern, "");
        choice_mark(&choice, &code);
        holds = code_has_candidate(&code);
    }
    code_close(&code);
    heap_pool_free(&pool);
    return holds;
}

const char *list_inside_holder(const struct linkage *linkage, struct pattern pattern)
{
    char *text = join(&pattern, 1);
    const char **path = linkage->paths;
    while (*path && !holds_match(*path, text))
        path++;
    free(text);
    return *path ? text_basename(*path) : NULL;
}
