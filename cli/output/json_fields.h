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

/* A column's name as it stands before its value, with the comma unless it is an object's first. */
struct emit_label json_label_of(enum column_id id, bool is_first);

static inline void json_write_cell(struct text *out, struct emit_memory *memory,
                                   const struct emit_label *label, enum unit unit, struct cell cell)
{
    if (!emit_cell(out, memory, label, unit, cell, true))
        json_write_text(out, cell.text);
}

#endif
