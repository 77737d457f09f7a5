#include "cli/output/export/branches.h"

void branches_start(struct branches *branches, struct report *report)
{
    *branches = (struct branches){.report = report};
    LIST_EACH (const struct row, row, &report->table.rows.entries) {
        for (const struct path *path = row->key.path->parent;
             path && !map_find(&branches->callers, &path, sizeof path); path = path->parent)
            map_get(&branches->callers, report->pool, &path, sizeof path, sizeof path);
    }
}

static struct branch *descend(struct branches *branches, struct branch key)
{
    struct pool *pool = branches->report->pool;
    struct branch *branch =
        map_get(&branches->all, pool, &key, offsetof(struct branch, depth), sizeof key);
    if (!branch->depth) {
        branch->depth = key.parent->depth + 1;
        list_add(&key.parent->children, pool, branch);
    }
    return branch;
}

struct branch *branches_frame(struct branches *branches, struct branch *parent, const char *name)
{
    return name ? descend(branches, (struct branch){parent, .name = name}) : parent;
}

static struct branch *add_function(struct branches *branches, struct branch *parent,
                                   const struct function *function, bool idle)
{
    const char *kind = function->kind ?: names_string(&branches->report->names, "call");
    return descend(branches, (struct branch){parent, function->name, kind, .idle = idle});
}

static struct branch *add_ancestors(struct branches *branches, struct branch *parent,
                                    const struct row_key *key)
{
    struct list *ancestors = &branches->scratch;
    ancestors->count = 0;
    for (const struct path *path = key->path->parent; path; path = path->parent) {
        if (!key->stack || function_is_annotation(path->function))
            list_add(ancestors, branches->report->pool, path->function);
    }
    while (ancestors->count)
        parent = add_function(branches, parent, ancestors->items[--ancestors->count], false);
    return parent;
}

/* A stack ends at the program's own call. These lie between that and the row's function. */
static struct branch *add_lenders(struct branches *branches, struct branch *parent,
                                  const struct path *path)
{
    struct list *lenders = &branches->scratch;
    lenders->count = 0;
    while ((path = path_lender(path)))
        list_add(lenders, branches->report->pool, path->function);
    while (lenders->count)
        parent = add_function(branches, parent, lenders->items[--lenders->count], false);
    return parent;
}

struct branch *branches_call(struct branches *branches, struct branch *parent,
                             const struct row *row)
{
    const struct row_key *key = &row->key;
    bool is_caller = map_find(&branches->callers, &key->path, sizeof key->path);
    parent = add_ancestors(branches, parent, key);
    for (size_t i = key->stack ? key->stack->depth : 0; i--;) {
        const struct place *place = names_resolve(&branches->report->names, key->stack->places[i]);
        parent = branches_frame(branches, parent, place->name);
    }
    if (key->stack)
        parent = add_lenders(branches, parent, key->path);
    if (!key->stack && !is_caller && !function_is_annotation(key->function) &&
        key->site != parent->name)
        parent = branches_frame(branches, parent, key->site);
    return add_function(branches, parent, key->function, key->idle && !is_caller);
}

struct list branches_in_order(struct branches *branches)
{
    struct pool *pool = branches->report->pool;
    struct list ordered = {0}, *pending = &branches->scratch;
    pending->count = 0;
    list_add(pending, pool, &branches->root);
    while (pending->count) {
        const struct branch *branch = pending->items[--pending->count];
        if (branch->parent)
            list_add(&ordered, pool, branch);
        for (size_t i = branch->children.count; i--;)
            list_add(pending, pool, branch->children.items[i]);
    }
    return ordered;
}
