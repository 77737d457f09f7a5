#include "cli/output/tree.h"

struct branch {
    const struct path *path; /* NULL for a tree's root */
    const char *program;
    int64_t rank, pid, tid;
    uint64_t namesakes;
    struct list rows, children;
    bool attached;
};

static struct branch *branch_of(struct map *branches, struct pool *pool, const struct row_key *row,
                                const struct path *path)
{
    struct branch key = {path,     row->program, row->rank,
                         row->pid, row->tid,     .namesakes = row->namesakes};
    return map_get(branches, pool, &key, offsetof(struct branch, rows), sizeof key);
}

/* An ancestor has no row when --only left it out, but still holds its descendants together. */
static void attach(struct map *branches, struct pool *pool, struct list *roots,
                   const struct row *row, void *item, size_t top)
{
    struct branch *branch = branch_of(branches, pool, &row->key, row->key.path);
    if (!top || branch->rows.count < top)
        list_add(&branch->rows, pool, item);
    while (!branch->attached) {
        branch->attached = true;
        struct branch *parent =
            branch->path ? branch_of(branches, pool, &row->key, branch->path->parent) : NULL;
        list_add(parent ? &parent->children : roots, pool, branch);
        branch = parent ?: branch;
    }
}

static void push_reversed(struct list *stack, struct pool *pool, const struct list *branches,
                          size_t top)
{
    for (size_t i = top && top < branches->count ? top : branches->count; i--;)
        list_add(stack, pool, branches->items[i]);
}

void tree_arrange(struct report *report, size_t top)
{
    struct list *rows = &report->table.rows.entries, roots = {0}, stack = {0};
    struct map branches = {0};
    for (size_t i = 0; i < rows->count; i++)
        attach(&branches, report->pool, &roots, table_row(&report->table, i), rows->items[i], top);
    rows->count = 0;
    push_reversed(&stack, report->pool, &roots, 0);
    while (stack.count) {
        const struct branch *branch = stack.items[--stack.count];
        LIST_EACH (void, item, &branch->rows)
            list_add(rows, report->pool, item);
        push_reversed(&stack, report->pool, &branch->children, top);
    }
}
