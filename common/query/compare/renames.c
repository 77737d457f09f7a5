#include "common/query/compare/renames.h"

#include <ctype.h>
#include <string.h>

#include "common/query/columns.h"

/* The kernel cuts a thread's name, which starts as its program's, to this length. */
enum { THREAD_NAME_BYTES = 15 };

struct binary_name {
    const char *name;            /* in the model's names */
    const struct module *module; /* may be NULL */
    bool is_command, is_taken;
};

struct rename {
    const char *from, *to;
};

static struct binary_name *note(struct map *all, struct names *names, const char *name)
{
    name = names_string(names, name ?: "");
    return map_get(all, names->pool, &name, sizeof name, sizeof(struct binary_name));
}

static struct map binaries_of(const struct report *report, struct names *names)
{
    struct map all = {0};
    note(&all, names, report->program)->is_command = true;
    LIST_EACH (const struct module, module, &report->names.modules.entries)
        note(&all, names, module->name)->module = module;
    if (!(report->table.by & columns[COLUMN_PROGRAM].by))
        return all;
    TABLE_EACH (row, &report->table) {
        if (row->key.program)
            note(&all, names, row->key.program);
    }
    return all;
}

static bool are_commands(const struct binary_name *a, const struct binary_name *b)
{
    return a->is_command && b->is_command;
}

static bool share_build_id(const struct binary_name *a, const struct binary_name *b)
{
    return a->module && b->module && a->module->build_id_size &&
           !memcmp(a->module->build_id, b->module->build_id, sizeof a->module->build_id);
}

/* Past punctuation, and words such as 2, v2, old and 3fa9c1. */
static const char *skip_version(const char *at)
{
    for (;;) {
        at += strspn(at, "-_.0123456789");
        size_t size = strcspn(at, "-_.");
        bool is_label = size == 3 && (!strncmp(at, "old", 3) || !strncmp(at, "new", 3));
        if (!is_label &&
            !(strspn(at, "v0123456789abcdef") == size && strcspn(at, "0123456789") < size))
            return at;
        at += size;
    }
}

static bool differ_in_version(const struct binary_name *a, const struct binary_name *b)
{
    const char *left = a->name, *right = b->name;
    for (; *left || *right; left++, right++) {
        left = isalpha((unsigned char)*left) ? left : skip_version(left);
        right = isalpha((unsigned char)*right) ? right : skip_version(right);
        if (*left != *right || !*left)
            break;
    }
    return *left == *right;
}

static void add_rename(struct list *renames, struct names *names, const char *from, const char *to)
{
    *(struct rename *)list_add_new(renames, names->pool, sizeof(struct rename)) =
        (struct rename){from, to};
    if (strlen(from) > THREAD_NAME_BYTES)
        add_rename(renames, names, names_text(names, from, THREAD_NAME_BYTES),
                   names_text(names, to, strnlen(to, THREAD_NAME_BYTES)));
}

static void take_shared(struct map *own, const struct map *other)
{
    LIST_EACH (struct binary_name, binary, &own->entries)
        binary->is_taken = !*binary->name || map_find(other, &binary->name, sizeof binary->name);
}

struct list renames_find(struct report *run, struct report *model)
{
    static bool (*const tests[])(const struct binary_name *, const struct binary_name *) = {
        are_commands, share_build_id, differ_in_version};
    struct names *names = &model->names;
    struct map own = binaries_of(run, names), models = binaries_of(model, names);
    take_shared(&own, &models);
    take_shared(&models, &own);
    struct list renames = {0};
    for (size_t test = 0; test < sizeof tests / sizeof *tests; test++) {
        LIST_EACH (struct binary_name, from, &own.entries) {
            for (size_t i = 0; !from->is_taken && i < models.entries.count; i++) {
                struct binary_name *to = models.entries.items[i];
                if (to->is_taken || !tests[test](from, to))
                    continue;
                from->is_taken = to->is_taken = true;
                add_rename(&renames, names, from->name, to->name);
            }
        }
    }
    return renames;
}

static const struct rename *rename_at(const struct list *renames, const char *at)
{
    LIST_EACH (const struct rename, rename, renames) {
        size_t size = strlen(rename->from);
        if (!strncmp(at, rename->from, size) && strchr(" +)", at[size]))
            return rename;
    }
    return NULL;
}

const char *renames_apply(const struct list *renames, struct names *names, const char *text)
{
    if (!renames->count)
        return text;
    TEXT_LOCAL(renamed, 1 << 16);
    for (const char *at = text; *at;) {
        const struct rename *rename = at == text || at[-1] == ' ' ? rename_at(renames, at) : NULL;
        size_t size = rename ? strlen(rename->from) : 1;
        if (rename)
            text_add(&renamed, rename->to);
        else
            text_append(&renamed, at, size);
        at += size;
    }
    return names_string(names, renamed.bytes);
}
