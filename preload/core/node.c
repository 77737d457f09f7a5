#include "preload/core/node.h"

#include "preload/core/intern.h"
#include "preload/core/runtime.h"
#include "preload/sys/hash.h"

enum { LONGEST_CYCLE = 256, RECENT_NODES = 32 };

/* Sets node->recursive, and returns the ancestor that it repeats, if any. A repeat has only
 * recursive nodes between the two, so both have the same functions above them and can share their
 * children: that keeps the tree finite, and each total counted once. */
static profile_ref find_repeat(struct profile_node *node)
{
    bool all_recursive = true;
    profile_ref ref = node->parent;
    for (int steps = 0; ref && steps < LONGEST_CYCLE; steps++) {
        const struct profile_node *above = runtime_at(ref);
        all_recursive &= above->recursive != 0;
        if (above->op == node->op) {
            node->recursive = 1;
            return all_recursive ? ref : 0;
        }
        ref = above->parent;
    }
    return 0;
}

const struct profile_node *node_for(profile_ref parent, profile_ref op, profile_ref lent_site)
{
    /* A function's many call sites ask for the same node, and the shared index is slow to walk. */
    static profile_ref recent[RECENT_NODES];
    profile_ref *slot = &recent[hash_word(op, (uint64_t)lent_site << 32 | parent) % RECENT_NODES];
    profile_ref known = __atomic_load_n(slot, __ATOMIC_ACQUIRE);
    struct profile_node *node = runtime_at(known);
    if (known && node->parent == parent && node->op == op && node->lent_site == lent_site)
        return node;

    struct profile_node key = {.parent = parent, .op = op, .lent_site = lent_site};
    profile_ref repeat = find_repeat(&key);
    profile_ref ref = intern_object(INTERN_NODE, &key, offsetof(struct profile_node, context),
                                    sizeof key, STORE_DETAIL);
    if (!ref)
        return NULL;
    node = runtime_at(ref);
    /* Every writer works out the same value. Not writing it again saves a page fault. */
    if (!node->context)
        node->context = repeat ? repeat : ref;
    /* Pairs with the acquire above: a remembered node has its context. */
    __atomic_store_n(slot, ref, __ATOMIC_RELEASE);
    return node;
}
