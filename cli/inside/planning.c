#include "cli/inside/planning.h"

#include <stdlib.h>

#include "cli/inside/move.h"
#include "cli/inside/references.h"
#include "cli/model/heap_pool.h"
#include "common/format/function_rule.h"

/* Of those that a wildcard chose; `cprof list --inside` names them all. */
enum { MOST_NAMED_REFUSALS = 50, MOST_NAMED_INLINED = 20, LINE_BYTES = 1024 };

static void move_chosen(struct planning *planning)
{
    struct code *code = &planning->code;
    references_find(code);
    LIST_EACH (struct body, body, &code->bodies) {
        if (!body->is_chosen || body->refusal)
            continue;
        struct planned *planned = pool_take(code->pool, sizeof *planned);
        planned->body = body;
        if (!(body->refusal = move_start(code, body, &planned->function)))
            list_add(&planning->accepted, code->pool, planned);
    }
    /* A head that is not timed has counted nothing. */
    LIST_EACH (struct planned, planned, &planning->accepted) {
        const struct body *head = planned->body->head;
        if (head && (!head->is_chosen || head->refusal))
            planned->function.head_address = planned->function.head_bytes = 0;
    }
}

void planning_run(struct planning *planning, const char *path, const char *name,
                  const char *patterns, const char *skip)
{
    *planning = (struct planning){.pool = heap_pool()};
    struct code *code = &planning->code;
    if ((planning->problem = code_open(code, &planning->pool, path, name)))
        return;
    choice_start(&planning->choice, code, patterns, skip);
    choice_mark(&planning->choice, code);
    if (code_has_candidate(code) && !(planning->problem = code->set->start()))
        move_chosen(planning);
    if (!library_keeps_its_calls(name) && !code->refusal)
        inlined_find(&planning->inlined, code, &planning->choice);
}

void planning_free(struct planning *planning)
{
    code_close(&planning->code);
    heap_pool_free(&planning->pool);
}

bool planning_hint(const struct planning *planning, struct pattern pattern, struct text *out)
{
    choice_suggest(&planning->code, pattern, out);
    bool is_near = out->size;
    if (!is_near)
        text_add(out, "no module has such a function");
    if (!planning->code.has_symbol_table)
        text_format(out, "; %s is stripped, and has no debug file", planning->code.name);
    return is_near;
}

/* The parts of a file grow as streams in memory. */
struct writer {
    FILE *notes, *strings;
    char *note_bytes, *string_bytes;
    size_t notes_size, strings_size;
};

static void open_writer(struct writer *writer)
{
    writer->notes = open_memstream(&writer->note_bytes, &writer->notes_size);
    writer->strings = open_memstream(&writer->string_bytes, &writer->strings_size);
    fputc('\0', writer->strings);
}

static uint32_t add_string(struct writer *writer, const char *string)
{
    uint32_t offset = (uint32_t)ftell(writer->strings);
    fwrite(string, strlen(string) + 1, 1, writer->strings);
    return offset;
}

static void add_note(struct writer *writer, enum plan_note_kind kind, const char *subject,
                     const char *detail)
{
    struct plan_note note = {kind, add_string(writer, subject), add_string(writer, detail)};
    fwrite(&note, sizeof note, 1, writer->notes);
}

static void add_untraced(struct writer *writer, const char *what, const char *module,
                         const char *why)
{
    TEXT_LOCAL(subject, LINE_BYTES);
    text_format(&subject, "%.700s in %s", what, module);
    add_note(writer, NOTE_UNTRACED, subject.bytes, why);
}

static void add_crowd(struct writer *writer, size_t count, const char *module, const char *why)
{
    TEXT_LOCAL(what, 64);
    TEXT_LOCAL(detail, 256);
    text_format(&what, "%zu function%s", count, count == 1 ? "" : "s");
    text_format(&detail, "%s; 'cprof list --inside --program PATH' names them", why);
    add_untraced(writer, what.bytes, module, detail.bytes);
}

static void note_refusals(struct writer *writer, const struct code *code)
{
    size_t named = 0, rest = 0;
    LIST_EACH (const struct body, body, &code->bodies) {
        if (!body->is_chosen || !body->refusal)
            continue;
        if (body->refusal == code->refusal) {
            add_untraced(writer, "functions", code->name, code->refusal);
            return;
        }
        if (!body->is_spelt_out && named++ >= MOST_NAMED_REFUSALS) {
            rest++;
            continue;
        }
        TEXT_LOCAL(name, LINE_BYTES);
        TEXT_LOCAL(why, LINE_BYTES);
        code_name_body(body, &name);
        text_format(&why, "left alone: %s", body->refusal);
        add_untraced(writer, name.bytes, code->name, why.bytes);
    }
    if (rest)
        add_crowd(writer, rest, code->name, "left alone too");
}

static void note_inlined(struct writer *writer, const struct planning *planning)
{
    const struct list *functions = &planning->inlined.functions.entries;
    size_t by_wildcard = 0;
    LIST_EACH (const struct inlined_function, function, functions)
        by_wildcard += function->places && !function->is_spelt_out;
    bool are_many = by_wildcard > MOST_NAMED_INLINED;
    LIST_EACH (const struct inlined_function, function, functions) {
        if (!function->places || (are_many && !function->is_spelt_out))
            continue;
        TEXT_LOCAL(why, LINE_BYTES);
        inlined_describe(function, &why);
        text_add(&why, "; those calls are not counted");
        add_untraced(writer, function->name, planning->code.name, why.bytes);
    }
    if (are_many)
        add_crowd(writer, by_wildcard, planning->code.name, "their inlined calls are not counted");
    if (planning->inlined.is_incomplete && planning->accepted.count)
        add_untraced(writer, "inlined calls", planning->code.name,
                     "its debug information is too large to search it all for them");
}

static void note_patterns(struct writer *writer, const struct planning *planning, bool is_program)
{
    LIST_EACH (const struct choice_pattern, entry, &planning->choice.patterns) {
        TEXT_LOCAL(hint, LINE_BYTES);
        if (entry->has_matched) {
            add_note(writer, NOTE_MATCHED, entry->pattern.text, "");
        } else if (is_program) {
            bool is_near = planning_hint(planning, entry->pattern, &hint);
            add_note(writer, is_near ? NOTE_NEARLY_MATCHED : NOTE_UNMATCHED, entry->pattern.text,
                     hint.bytes);
        }
    }
}

static void finish(struct writer *writer, const struct list *accepted, FILE *out)
{
    LIST_EACH (struct planned, planned, accepted)
        planned->function.name = add_string(writer, planned->body->name);
    fclose(writer->notes);
    fclose(writer->strings);
    struct plan_header header = {PLAN_VERSION, (uint32_t)accepted->count,
                                 (uint32_t)(writer->notes_size / sizeof(struct plan_note)),
                                 (uint32_t)writer->strings_size};
    fwrite(&header, sizeof header, 1, out);
    LIST_EACH (const struct planned, planned, accepted)
        fwrite(&planned->function, sizeof planned->function, 1, out);
    fwrite(writer->note_bytes, 1, writer->notes_size, out);
    fwrite(writer->string_bytes, 1, writer->strings_size, out);
    free(writer->note_bytes);
    free(writer->string_bytes);
}

void planning_write(struct planning *planning, bool is_program, FILE *out)
{
    struct writer writer;
    open_writer(&writer);
    if (planning->problem)
        add_untraced(&writer, "functions", planning->code.name, planning->problem);
    note_patterns(&writer, planning, is_program);
    note_refusals(&writer, &planning->code);
    note_inlined(&writer, planning);
    finish(&writer, &planning->accepted, out);
}

void planning_write_failure(const char *name, const char *problem, FILE *out)
{
    struct writer writer;
    open_writer(&writer);
    add_untraced(&writer, "functions", name, problem);
    finish(&writer, &(struct list){0}, out);
}
