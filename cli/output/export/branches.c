#include "cli/output/export/branches.h"
#include "common/query/time/moment.h"

void branches_start(struct branches *branches, struct report *report)
{
    *branches = (struct branches){.report = report};
    TABLE_EACH (row, &report->table) {
        for (const struct path *path = row->key.path ? row->key.path->parent : NULL;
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

struct branch *branches_key(struct branches *branches, struct branch *parent, const struct row *row,
                            enum column_id id)
{
    const char *text = column_text(branches->report, row, id);
    if (text && id == COLUMN_TIME) {
        TEXT_LOCAL(moment, 64);
        moment_write_boundary(&moment, branches->report, row->key.time_ns);
        text = names_string(&branches->report->names, moment.bytes);
    }
    if (id == COLUMN_SPAN)
        return parent;
    if (text && columns[id].unit == UNIT_ID)
        text = names_format(&branches->report->names, "%s %s", columns[id].name, text);
    return branches_frame(branches, parent, text);
}

static struct branch *add_source_frames(struct branches *branches, struct branch *parent,
                                        const struct source_frame *frame)
{
    if (frame->outer)
        parent = add_source_frames(branches, parent, frame->outer);
    return descend(branches, (struct branch){parent, frame->name,
                                             .frame = branches->has_lines ? frame : NULL});
}

static struct branch *add_stack(struct branches *branches, struct branch *parent,
                                const struct stack *stack)
{
    for (size_t i = stack ? stack->depth : 0; i--;)
        parent = add_source_frames(
            branches, parent, names_resolve(&branches->report->names, stack->places[i])->frames);
    return parent;
}

static struct branch *add_roll_up(struct branches *branches, struct branch *parent,
                                  const struct row *row)
{
    struct branch *branch = parent;
    for (enum column_id id = COLUMN_NAME + 1; (int)id < KEY_COLUMNS; id++)
        branch = id == COLUMN_STACK ? add_stack(branches, branch, row->key.stack)
                                    : branches_key(branches, branch, row, id);
    if (branch != parent)
        return branch;
    return branches_frame(branches, parent, names_string(&branches->report->names, "(none)"));
}

static struct branch *add_function(struct branches *branches, struct branch *parent,
                                   const struct function *function)
{
    const char *kind = function->kind ?: names_string(&branches->report->names, "call");
    return descend(branches, (struct branch){parent, function->name, .kind = kind});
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
        parent = add_function(branches, parent, ancestors->items[--ancestors->count]);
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
        parent = add_function(branches, parent, lenders->items[--lenders->count]);
    return parent;
}

/* A sampled function is the innermost frame of its own stack. */
static struct branch *add_code(struct branches *branches, struct branch *parent,
                               const struct row_key *key)
{
    if (!key->stack)
        return add_function(branches, add_ancestors(branches, parent, key), key->function);
    return add_stack(branches, parent, key->stack);
}

struct branch *branches_call(struct branches *branches, struct branch *parent,
                             const struct row *row)
{
    if (branches->report->request.rolls_up)
        return add_roll_up(branches, parent, row);
    const struct row_key *key = &row->key;
    if (branches->report->request.kind == ROWS_CPU)
        return add_code(branches, parent, key);
    bool is_caller = map_find(&branches->callers, &key->path, sizeof key->path);
    parent = add_stack(branches, add_ancestors(branches, parent, key), key->stack);
    /* In a heap profile, the memory is the allocating function's own. */
    if (key->stack && branches->report->request.kind == ROWS_HEAP)
        return parent;
    if (key->stack)
        parent = add_lenders(branches, parent, key->path);
    if (!key->stack && !is_caller && !function_is_annotation(key->function) && key->site &&
        key->site != parent->name)
        parent = add_source_frames(
            branches, parent, names_frame_at(&branches->report->names, key->site, key->source));
    return add_function(branches, parent, key->function);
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
