/* One HTML file: the markup, style and scripts of web/, and the data that they show. Texts go into
 * JSON. Long lists of numbers go into one compressed block, to which the JSON refers. */
#ifndef CPROF_CLI_OUTPUT_PAGE_DOCUMENT_H
#define CPROF_CLI_OUTPUT_PAGE_DOCUMENT_H

#include <stdio.h>

#include "cli/output/json.h"

struct document {
    struct json_object *data; /* web/types.d.ts describes it */
    FILE *numbers;
    char *bytes;
    size_t size;
};

/* Ends the command if memory runs out, as does document_write(). */
void document_start(struct document *document);

/* Begins a list of `count` numbers, which must be added next. Returns what refers to it. */
struct json_object *document_list(struct document *document, size_t count);
void document_add_number(struct document *document, uint64_t number);

void document_write(struct document *document, FILE *out);
void document_free(struct document *document);

static inline void put(struct json_object *object, const char *key, struct json_object *value)
{
    json_object_object_add(object, key, value);
}

static inline void put_text(struct json_object *object, const char *key, const char *text)
{
    put(object, key, json_text(text));
}

static inline void put_number(struct json_object *object, const char *key, uint64_t number)
{
    put(object, key, json_object_new_uint64(number));
}

static inline void put_flag(struct json_object *object, const char *key, bool flag)
{
    put(object, key, json_object_new_boolean(flag));
}

/* These three return the new, empty value. */
static inline struct json_object *put_array(struct json_object *object, const char *key)
{
    struct json_object *array = json_object_new_array();
    put(object, key, array);
    return array;
}

static inline struct json_object *put_object(struct json_object *object, const char *key)
{
    struct json_object *inner = json_object_new_object();
    put(object, key, inner);
    return inner;
}

static inline struct json_object *push_object(struct json_object *array)
{
    struct json_object *object = json_object_new_object();
    json_object_array_add(array, object);
    return object;
}

static inline void push_text(struct json_object *array, const char *text)
{
    json_object_array_add(array, json_text(text));
}

/* Puts a list of `value` for each `item` of a struct list. */
#define PUT_LIST(document, object, key, type, item, list, value)                                   \
    do {                                                                                           \
        put(object, key, document_list(document, (list)->count));                                  \
        LIST_EACH (type, item, list)                                                               \
            document_add_number(document, value);                                                  \
    } while (0)

#endif
