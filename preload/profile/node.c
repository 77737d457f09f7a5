#include "preload/profile/node.h"

#include "preload/profile/gap.h"
#include "preload/profile/intern.h"
#include "preload/profile/mapping.h"
#include "preload/sys/hash.h"

enum { MOST_EXACT_RECURSIONS = NODE_LONGEST_CYCLE / 2, RECENT_NODES = 32 };

/* What a walk from a node towards the top has found. */
struct ancestry {
    enum recursion recursion;
    profile_ref repeat; /* an ancestor that has the same op, and the same edges above it */
    uint64_t op_set;    /* a hash of the ops above, whatever their order and number */
};

static const struct profile_node *node_at(profile_ref ref)
{
    return mapping_at(ref);
}

uint64_t node_identity(profile_ref op)
{
    const struct profile_op *entry = mapping_at(op);
    return (uint64_t)(entry->op_class == OP_CATALOG ? OP_FUNCTION : entry->op_class) << 32 |
           entry->name;
}

static uint64_t identity_at(profile_ref ref)
{
    return ref ? node_identity(node_at(ref)->op) : 0;
}

static NOINLINE struct ancestry ancestry_of(profile_ref parent, profile_ref op)
{
    struct ancestry found = {0};
    uint64_t callee = node_identity(op), caller = identity_at(parent);
    profile_ref ref = parent;
    bool no_new_edge = true;
    for (int steps = 0; ref && steps < NODE_LONGEST_CYCLE; steps++) {
        const struct profile_node *above = node_at(ref);
        if (identity_at(ref) == callee) {
            bool same_edge = identity_at(above->parent) == caller;
            if (found.recursion != RECURSION_EDGE)
                found.recursion = same_edge ? RECURSION_EDGE : RECURSION_OP;
            if (no_new_edge && !found.repeat)
                found.repeat = ref;
        }
        if (!above->recursion)
            found.op_set += hash_word(hash_word(0, identity_at(ref)), 0);
        no_new_edge &= above->recursion == RECURSION_EDGE;
        ref = above->parent;
    }
    if (found.recursion != RECURSION_EDGE)
        found.repeat = 0;
    return found;
}

/* The first recursive node that had this op, and the same set of ops above it. */
static NOINLINE profile_ref first_alike(profile_ref ref, uint64_t op_set)
{
    struct alike {
        uint64_t op_set;
        profile_ref op, lent_site, first;
    } key = {op_set, node_at(ref)->op, node_at(ref)->lent_site, 0};
    profile_ref entry =
        intern_object(INTERN_ALIKE, &key, offsetof(struct alike, first), sizeof key, STORE_DETAIL);
    struct alike *alike = mapping_at(entry);
    if (!entry || __atomic_compare_exchange_n(&alike->first, &key.first, ref, false,
                                              __ATOMIC_RELEASE, __ATOMIC_ACQUIRE))
        return ref;
    gap_note(GAP_FOLDED_DETAIL, "recursion",
             "it took too many paths to keep: totals by parent and in the tree are approximate "
             "inside it; counts, self times and each function's total are exact");
    return key.first;
}

/* Two nodes with the same edges above them can share their children, and each total by parent still
 * counts nested time once. Where functions call each other in every order, that leaves too many
 * nodes; the same ops above them are enough for each function's total. */
static profile_ref context_for(profile_ref ref, const struct ancestry *ancestry)
{
    static uint32_t recursions;
    if (!ancestry->recursion || ancestry->repeat)
        return ancestry->repeat ?: ref;
    if (__atomic_fetch_add(&recursions, 1, __ATOMIC_RELAXED) < MOST_EXACT_RECURSIONS)
        return ref;
    return first_alike(ref, ancestry->op_set);
}

static struct profile_node *intern_node(struct profile_node key)
{
    profile_ref ref = intern_object(INTERN_NODE, &key, offsetof(struct profile_node, context),
                                    sizeof key, STORE_DETAIL);
    return ref ? mapping_at(ref) : NULL;
}

const struct profile_node *node_for(profile_ref parent, profile_ref op, profile_ref lent_site)
{
    if (parent == NODE_LOST)
        return intern_node((struct profile_node){.op = op, .recursion = RECURSION_EDGE});
    /* A function's many call sites ask for the same node, and the shared index is slow to walk. */
    static profile_ref recent[RECENT_NODES];
    profile_ref *slot = &recent[hash_word(op, (uint64_t)lent_site << 32 | parent) % RECENT_NODES];
    profile_ref known = __atomic_load_n(slot, __ATOMIC_ACQUIRE);
    struct profile_node *node = mapping_at(known);
    if (known && node->parent == parent && node->op == op && node->lent_site == lent_site)
        return node;

    struct ancestry ancestry = ancestry_of(parent, op);
    node = intern_node((struct profile_node){parent, op, lent_site, ancestry.recursion, 0});
    if (!node)
        return NULL;
    profile_ref ref = mapping_ref(node);
    /* Any writer's choice will do. Not writing it again saves a page fault. */
    if (!node->context)
        node->context = context_for(ref, &ancestry);
    /* Pairs with the acquire above: a remembered node has its context. */
    __atomic_store_n(slot, ref, __ATOMIC_RELEASE);
    return node;
}

const struct profile_node *node_for_record(profile_ref parent, profile_ref op,
                                           profile_ref lent_site)
{
    bool is_of_site = parent != NODE_LOST && (lent_site || (parent && node_at(parent)->lent_site));
    /* Only shared nodes keep the tree of a recursion finite. */
    if (!is_of_site || ancestry_of(parent, op).recursion)
        return node_for(parent, op, lent_site);
    profile_ref ref =
        store_claim(&mapping_store, sizeof(struct profile_node), PROFILE_REF_UNIT, STORE_DETAIL);
    if (!ref)
        return NULL;
    struct profile_node *node = mapping_at(ref);
    *node = (struct profile_node){parent, op, lent_site, RECURSION_NONE, ref};
    return node;
}
