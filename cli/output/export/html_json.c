#include "cli/output/export/html_json.h"

#include <string.h>

void html_write_json(FILE *out, struct json_object *value)
{
    const char *text = json_object_to_json_string_ext(value, JSON_C_TO_STRING_NOSLASHESCAPE);
    for (const char *end;; text = end + 1) {
        end = strchrnul(text, '<');
        fwrite_unlocked(text, 1, (size_t)(end - text), out);
        if (!*end)
            break;
        fputs("\\u003c", out);
    }
    json_object_put(value);
}

struct json_object *html_array(struct json_object **items, size_t count)
{
    struct json_object *array = json_object_new_array_ext((int)count);
    for (size_t i = 0; i < count; i++)
        json_object_array_add(array, items[i]);
    return array;
}
