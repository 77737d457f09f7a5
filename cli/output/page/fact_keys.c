#include "cli/output/page/fact_keys.h"

#include "common/query/phrase.h"
#include "common/query/where.h"

/* The first screen's name for the thread. It continues the keys of --where. */
enum { KEY_GROUP = WHERE_KEYS, FACT_KEYS };

struct value {
    uint64_t identity;
    const char *text;
    size_t number; /* from 1, since 0 is null */
};

struct key_writer {
    struct report *report;
    unsigned key;
    struct map values;
};

const char *fact_unit_name(enum unit unit)
{
    static const char *const names[] = {
        [UNIT_TEXT] = "text",   [UNIT_STACK] = "stack", [UNIT_ID] = "id",    [UNIT_COUNT] = "count",
        [UNIT_BYTES] = "bytes", [UNIT_NS] = "ns",       [UNIT_FLAG] = "flag"};
    return names[unit];
}

/* Equal where rows are, which may be finer than their texts: a pid can be used twice. */
static uint64_t identity_of(const struct row_key *row_key, unsigned key)
{
    uint64_t identity = key == COLUMN_PID ? row_key->namesakes << 32 : 0;
    switch (key) {
#define KEY(id, field, type, ...)                                                                  \
    case COLUMN_##id:                                                                              \
        memcpy(&identity, &row_key->field, sizeof(KEY_TYPE_##type));                               \
        return identity;
#include "common/query/dimensions.def"
    case WHERE_IDLE:
        return row_key->idle;
    case KEY_GROUP:
        return (uintptr_t)row_key->group;
    default:
        return (uintptr_t)row_key->function;
    }
}

static const char *text_of(struct report *report, const struct row_key *row_key, unsigned key)
{
    if (key == WHERE_SYMBOL)
        return row_key->function->symbol;
    if (key == WHERE_IDLE)
        return row_key->idle ? "true" : "false";
    if (key != KEY_GROUP)
        return column_text(report, &(struct row){.key = *row_key}, key);
    if (!row_key->group)
        return NULL;
    TEXT_LOCAL(name, 512);
    phrase_group(&name, report, row_key->group);
    return names_string(&report->names, name.bytes);
}

static const struct value *value_of(struct key_writer *writer, const struct row_key *row_key)
{
    uint64_t identity = identity_of(row_key, writer->key);
    size_t known = writer->values.entries.count;
    struct value *value =
        map_get(&writer->values, writer->report->pool, &identity, sizeof identity, sizeof *value);
    if (writer->values.entries.count != known)
        value->text = text_of(writer->report, row_key, writer->key);
    return value;
}

static bool changes(const struct scope *scope, unsigned key)
{
    if (key < KEY_COLUMNS)
        return scope->changes >> key & 1;
    return key != WHERE_IDLE && key != KEY_GROUP;
}

static bool precedes(const void *a, const void *b, const void *context)
{
    (void)context;
    return strverscmp(((const struct value *)a)->text, ((const struct value *)b)->text) < 0;
}

static void put_values(struct json_object *object, struct key_writer *writer)
{
    struct list named = {0};
    LIST_EACH (struct value, value, &writer->values.entries) {
        if (value->text)
            list_add(&named, writer->report->pool, value);
    }
    list_sort(&named, writer->report->pool, precedes, NULL);
    struct json_object *texts = put_array(object, "values");
    push_text(texts, NULL);
    LIST_EACH (struct value, value, &named) {
        value->number = json_object_array_length(texts);
        push_text(texts, value->text);
    }
}

static void put_key(struct document *document, struct json_object *object, struct facts *facts,
                    unsigned key)
{
    struct key_writer writer = {facts->report, .key = key};
    struct list of_facts = {0}, of_scopes = {0};
    LIST_EACH (const struct fact, fact, &facts->all.entries)
        list_add(&of_facts, facts->pool, value_of(&writer, &fact->row.key));
    LIST_EACH (const struct scope, scope, &facts->scopes.entries)
        list_add(&of_scopes, facts->pool,
                 changes(scope, key) ? value_of(&writer, &scope->key) : NULL);
    put_values(object, &writer);
    PUT_LIST(document, object, "facts", const struct value, value, &of_facts, value->number);
    put(object, "scopes", document_list(document, of_scopes.count));
    for (size_t i = 0; i < of_scopes.count; i++) {
        const struct value *value = of_scopes.items[i];
        document_add_number(document, value ? value->number + 1 : 0);
    }
}

static bool has_key(const struct facts *facts, unsigned key)
{
    if (key >= COLUMN_IDS)
        return true;
    if (key >= KEY_COLUMNS)
        return unit_is_text(columns[key].unit) && column_is_of(key, facts->report->request.kind);
    return key != COLUMN_PATH && (!columns[key].by || columns[key].by & facts->by);
}

static void describe_key(struct json_object *object, unsigned key)
{
    static const struct column hidden = {.slot = SLOT_NONE};
    const struct column *column = key < KEY_COLUMNS ? &columns[key] : &hidden;
    put_text(object, "name", key == KEY_GROUP ? "group" : where_key_name(key));
    put_text(object, "title", column->title);
    put_text(object, "unit", fact_unit_name(column->unit));
    put_number(object, "by", column->by);
    put_flag(object, "isSubject", column->traits & IS_SUBJECT);
}

static void put_dimensions(struct json_object *object, const struct facts *facts)
{
    static const char *const names[DIMENSIONS] = {
#define DIMENSION(id, name, ...) name,
#include "common/query/dimensions.def"
    };
    struct json_object *dimensions = put_object(object, "dimensions");
    for (unsigned i = 0; i < DIMENSIONS; i++) {
        if (names[i] && facts->by >> i & 1)
            put_number(dimensions, names[i], 1U << i);
    }
    /* A report adds these to whatever it is asked for. */
    struct report plain;
    report_start(&plain, facts->pool,
                 &(struct report_request){.kind = facts->report->request.kind});
    put_number(object, "withFunction", plain.request.by);
}

void fact_keys_put(struct document *document, struct json_object *object, struct facts *facts)
{
    struct json_object *keys = put_array(object, "keys");
    for (unsigned key = 0; key < FACT_KEYS; key++) {
        if (!has_key(facts, key))
            continue;
        struct json_object *entry = push_object(keys);
        describe_key(entry, key);
        put_key(document, entry, facts, key);
    }
    put_dimensions(object, facts);
    if (facts->by & BY_TIME) {
        struct json_object *intervals = put_object(object, "intervals");
        PUT_LIST(document, intervals, "start", const struct fact, fact, &facts->all.entries,
                 fact->row.key.time_ns);
        PUT_LIST(document, intervals, "span", const struct fact, fact, &facts->all.entries,
                 fact->row.key.span_ns);
    }
    put_number(object, "count", facts->all.entries.count);
    put_flag(object, "sharesTotal", facts->shares_total);
    PUT_LIST(document, object, "scope", const struct fact, fact, &facts->all.entries,
             fact->scope ? fact->scope->number : 0);
    PUT_LIST(document, object, "outer", const struct scope, scope, &facts->scopes.entries,
             scope->outer ? scope->outer->number : 0);
    PUT_LIST(document, object, "thread", const struct fact, fact, &facts->all.entries,
             fact->thread ? fact->thread->number : 0);
}
