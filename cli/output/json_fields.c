#include "cli/output/json_fields.h"

#include <stdlib.h>

struct json_object *json_text(const char *bytes)
{
    if (!bytes)
        return NULL;
    size_t size = strlen(bytes), capacity = size * 4 + 1;
    struct text valid = {.bytes = malloc(capacity), .capacity = capacity};
    if (!valid.bytes)
        return NULL;
    /* JSON has its own escapes for ASCII's controls. */
    for (const char *end = bytes + size, *run; bytes < end; bytes = run) {
        bool ascii = !(*bytes & 0x80);
        for (run = bytes; run < end && !(*run & 0x80) == ascii;)
            run++;
        (ascii ? text_append : text_escaped)(&valid, bytes, (size_t)(run - bytes));
    }
    struct json_object *string = json_object_new_string_len(valid.bytes, (int)valid.size);
    free(valid.bytes);
    return string;
}

void json_write(struct text *out, struct json_object *value)
{
    text_add(out, json_object_to_json_string_ext(value, JSON_C_TO_STRING_NOSLASHESCAPE));
    json_object_put(value);
}

void json_write_text(struct text *out, const char *bytes)
{
    size_t size = bytes ? emit_plain_size(bytes) : 0;
    while (bytes && bytes[size] == ',')
        size += 1 + emit_plain_size(bytes + size + 1);
    if (!bytes || bytes[size]) {
        json_write(out, json_text(bytes));
        return;
    }
    EMIT_LITERAL(out, "\"");
    emit_bytes(out, bytes, size);
    EMIT_LITERAL(out, "\"");
}

struct emit_label json_label_of(enum column_id id, bool is_first)
{
    struct emit_label label = {0};
    struct text text = {label.bytes, .capacity = sizeof label.bytes};
    text_format(&text, "%s\"%s\":", is_first ? "" : ",", columns[id].name);
    label.size = (uint8_t)text.size;
    return label;
}
