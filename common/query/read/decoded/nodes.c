#include "common/query/read/decoded/nodes.h"

#include "common/query/read/decoded/once.h"
#include "common/settings/pattern.h"

bool decode_is_selected(struct scan *scan, const struct function *function, const char *library)
{
    const char *only = scan->report->request.only, *skip = scan->report->request.skip;
    struct pattern_subject subject = {
        .name = function->symbol,
        .demangled = function->name != function->symbol ? function->name : NULL,
        .library = library,
        .group = function->kind && function->kind[0] == '@' ? function->kind : NULL,
    };
    return (!only || pattern_list_matches(only, &subject)) &&
           !(skip && pattern_list_matches(skip, &subject));
}

static struct function *function_of(struct scan *scan, const struct profile_op *op,
                                    const char *library)
{
    struct names *names = scan->names;
    struct function key = {decode_text(scan, op->name), .op_class = op->op_class};
    if (key.op_class == OP_CATALOG)
        key.op_class = OP_FUNCTION;
    if (!key.symbol || key.op_class >= OP_CLASSES)
        return NULL;
    struct function *function =
        map_get(&names->functions, names->pool, &key, offsetof(struct function, name), sizeof key);
    if (!function)
        return NULL;
    if (!function->name)
        function->name = function_is_annotation(function)
                             ? key.symbol
                             : names_demangled(names, key.symbol, DEMANGLE_FULL);
    if (!function->kind || op->op_class == OP_CATALOG)
        function->kind = decode_text(scan, op->kind);
    if (!function->library)
        function->library = library;
    function->flags |= op->flags;
    function->selected = function->selected || decode_is_selected(scan, function, library);
    return function;
}

const struct path *decode_path(struct names *names, const struct path *parent,
                               const struct function *function)
{
    struct path key = {parent, function, parent ? parent->depth + 1 : 0};
    return function ? map_get(&names->paths, names->pool, &key, sizeof key, sizeof key) : NULL;
}

static void *make_op(struct scan *scan, profile_ref ref)
{
    const struct profile_op *op = READER_AT(scan->reader, struct profile_op, ref);
    struct node *node = op ? pool_take(scan->scratch, sizeof *node) : NULL;
    if (!node)
        return NULL;
    const struct module *module = decode_module(scan, op->library);
    node->library = module ? module->name : NULL;
    node->flags = op->flags;
    node->path = decode_path(scan->names, NULL, function_of(scan, op, node->library));
    return node->path ? node : NULL;
}

const struct node *decode_op(struct scan *scan, profile_ref ref)
{
    return decode_once(scan, ref, AS_OP, make_op);
}

static struct node *make_node(struct scan *scan, profile_ref ref, const struct node *parent)
{
    const struct profile_node *entry = READER_AT(scan->reader, struct profile_node, ref);
    const struct node *op = entry ? decode_op(scan, entry->op) : NULL;
    struct node *node = op ? pool_take(scan->scratch, sizeof *node) : NULL;
    if (!node)
        return NULL;
    *node = *op;
    node->recursion = entry->recursion;
    if (parent)
        node->path = decode_path(scan->names, parent->path, op->path->function);
    return node->path ? node : NULL;
}

/* Ancestors come first, and there is no bound on their number, so this does not recurse. */
static const struct node *node_by_ref(struct scan *scan, profile_ref ref)
{
    struct list pending = {0};
    struct decoded *slot;
    while ((slot = decode_slot(scan, ref, AS_NODE)) && !slot->done) {
        slot->done = true;
        list_add(&pending, scan->scratch, slot);
        const struct profile_node *entry = READER_AT(scan->reader, struct profile_node, ref);
        ref = entry ? entry->parent : 0;
    }
    struct node *node = slot ? slot->value : NULL;
    while (pending.count) {
        slot = pending.items[--pending.count];
        node = slot->value = make_node(scan, slot->ref, node);
    }
    return node;
}

struct lent_node {
    const struct node *parent;
    profile_ref op;
    uint32_t recursion;
    const struct node *value;
};

/* Each site of an operator has its own nodes, for it and for the calls beneath it, but they all
 * mean the same. Remembering each by its ref would take longer than reading its record. */
static const struct node *node_by_meaning(struct scan *scan, profile_ref ref, int levels)
{
    const struct profile_node *entry = READER_AT(scan->reader, struct profile_node, ref);
    if (!entry)
        return NULL;
    const struct profile_node *above = READER_AT(scan->reader, struct profile_node, entry->parent);
    if (!levels || !(entry->lent_site || (above && above->lent_site)))
        return node_by_ref(scan, ref);
    struct lent_node key = {above ? node_by_meaning(scan, entry->parent, levels - 1) : NULL,
                            entry->op, .recursion = entry->recursion};
    struct lent_node *known = map_get(&scan->lent_nodes, scan->scratch, &key,
                                      offsetof(struct lent_node, value), sizeof key);
    if (known && !known->value)
        known->value = make_node(scan, ref, key.parent);
    return known ? known->value : NULL;
}

const struct node *decode_node(struct scan *scan, profile_ref ref)
{
    enum { MOST_LEVELS = 4 };
    return node_by_meaning(scan, ref, MOST_LEVELS);
}
