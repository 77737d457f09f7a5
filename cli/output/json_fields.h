/* Writes the members of JSON rows straight into a text; see emit.h. Making an object of each would
 * take ten times as long. */
#ifndef CPROF_CLI_OUTPUT_JSON_FIELDS_H
#define CPROF_CLI_OUTPUT_JSON_FIELDS_H

#include <json-c/json.h>

#include "cli/output/emit.h"
#include "common/query/columns.h"

/* Any bytes as a valid string, where those that are not UTF-8 become \xNN. NULL gives null. */
struct json_object *json_text(const char *bytes);

/* Writes the value, and releases it. */
void json_write(struct text *out, struct json_object *value);

/* What json_write() would make of json_text(). */
void json_write_text(struct text *out, const char *bytes);

void json_write_cell(struct text *out, struct emit_memory *memory, enum unit unit,
                     struct cell cell);

/* A column's name as it stands before its value, with the comma unless it is an object's first. */
struct json_label {
    char bytes[31];
    uint8_t size;
};

struct json_label json_label_of(enum column_id id, bool is_first);

static inline void json_write_label(struct text *out, const struct json_label *label)
{
    if (out->capacity - out->size <= sizeof *label) {
        text_append(out, label->bytes, label->size);
        return;
    }
    /* A copy of a known size is far quicker, and the label ends in zeros. */
    memcpy(out->bytes + out->size, label, sizeof *label);
    out->size += label->size;
}

#endif
