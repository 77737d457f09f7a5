#include "cli/output/json.h"

#include <string.h>

#include "cli/output/json_details.h"
#include "common/query/columns.h"

enum { SCHEMA = 1, MOST_MEMBER_BYTES = sizeof(struct emit_label) + EMIT_MOST_BYTES };

/* What the rows have in common. */
struct row_writer {
    struct report *report;
    struct text *out;
    struct column_list present;
    struct emit_label labels[COLUMN_IDS];
    bool has_stacks;
    struct emit_memory memory;
    struct map arrays; /* struct written_array */
};

enum array_kind { OF_STACK, OF_FRAMES, OF_PATH };

/* Many rows share a stack or a path. */
struct written_array {
    const void *source;
    uint64_t kind;
    const char *json;
};

static void write_array(struct row_writer *writer, const struct row_key *key, enum array_kind kind)
{
    struct names *names = &writer->report->names;
    struct written_array wanted = {kind == OF_PATH ? (const void *)key->path : key->stack, kind, 0};
    struct written_array *array = map_get(&writer->arrays, names->pool, &wanted,
                                          offsetof(struct written_array, json), sizeof wanted);
    if (!array->json) {
        struct json_object *value = kind == OF_PATH    ? json_path_array(key->path)
                                    : kind == OF_STACK ? json_stack_array(names, key->stack)
                                                       : json_frames_array(names, key->stack);
        array->json = names_string(
            names, json_object_to_json_string_ext(value, JSON_C_TO_STRING_NOSLASHESCAPE));
        json_object_put(value);
    }
    emit_bytes(writer->out, array->json, strlen(array->json));
}

/* Writes the cells from the `first` on, and stops after the label of one that emit_value() cannot
 * write. Returns its index. The text learns its size only then. */
static size_t write_plain_cells(struct row_writer *writer, const struct row *row, size_t first)
{
    size_t i = first, count = writer->present.count;
    char *at = emit_begin(writer->out, &(struct emit_label){0}, count * MOST_MEMBER_BYTES);
    for (char *end; i < count; i++, at = end) {
        enum column_id id = writer->present.ids[i];
        const struct emit_label *label = &writer->labels[i];
        at = (char *)memcpy(at, label, sizeof *label) + label->size;
        if (columns[id].unit == UNIT_STACK ||
            !(end = emit_value(at, &writer->memory, columns[id].unit,
                               column_cell(writer->report, row, id), true)))
            break;
    }
    emit_end(writer->out, at);
    return i;
}

static void write_row(struct row_writer *writer, const struct row *row)
{
    struct text *out = writer->out;
    for (size_t i = 0; (i = write_plain_cells(writer, row, i)) < writer->present.count; i++) {
        enum column_id id = writer->present.ids[i];
        if (columns[id].unit == UNIT_STACK)
            write_array(writer, &row->key, id == COLUMN_PATH ? OF_PATH : OF_STACK);
        else
            json_write_text(out, column_cell(writer->report, row, id).text);
    }
    if (writer->has_stacks) {
        EMIT_LITERAL(out, ",\"frames\":");
        write_array(writer, &row->key, OF_FRAMES);
    }
    if (row->key.function->symbol != row->key.function->name) {
        EMIT_LITERAL(out, ",\"symbol\":");
        json_write_text(out, row->key.function->symbol);
    }
}

static void write_rows(struct report *report, struct text *out)
{
    struct row_writer writer = {report, out, columns_present(report),
                                .has_stacks = column_is_present(report, COLUMN_STACK)};
    for (size_t i = 0; i < writer.present.count; i++)
        writer.labels[i] = json_label_of(writer.present.ids[i], !i);
    bool is_first = true;
    TABLE_EACH (row, &report->table) {
        if (!is_first)
            EMIT_LITERAL(out, ",");
        is_first = false;
        EMIT_LITERAL(out, "\n{");
        write_row(&writer, row);
        EMIT_LITERAL(out, "}");
    }
}

void json_print(struct report *report, struct text *out)
{
    text_format(out, "{\"schema\":%d,\n\"rows\":[", SCHEMA);
    write_rows(report, out);
    text_add(out, "]");
    struct json_object *details = json_report_details(report);
    json_object_object_foreach(details, key, value)
    {
        text_format(out, ",\n\"%s\":", key);
        json_write(out, json_object_get(value));
    }
    json_object_put(details);
    text_add(out, "}\n");
}
