#include "cli/model/debug/outline.h"

#include <dwarf.h>

#include "cli/model/debug/extents.h"

/* Bounds the recursion, whatever the file holds. */
enum { DEEPEST_SCOPE = 64 };

struct scope {
    Dwarf_Die die;
    const struct scope *parent;
    uintptr_t end; /* of its children's bytes */
};

struct outline {
    Dwarf_CU *unit;
    bool is_made;
    struct list functions; /* extents of code, owned by a Dwarf_Die */
    struct list scopes;    /* extents that start at a DIE's bytes, owned by a struct scope */
};

void outline_add_ranges(struct list *extents, struct pool *pool, Dwarf_Die *die)
{
    Dwarf_Die *copy = NULL;
    Dwarf_Addr base, start, end;
    for (ptrdiff_t at = 0; (at = dwarf_ranges(die, at, &base, &start, &end)) > 0;) {
        /* The linker moves code that it has dropped to address 0. */
        if (!start || start >= end)
            continue;
        if (!copy)
            *(copy = pool_take(pool, sizeof *copy)) = *die;
        extents_add(extents, pool, start, end - start, copy);
    }
}

static bool may_hold_functions(Dwarf_Die *die, int tag)
{
    switch (tag) {
    case DW_TAG_subprogram:
        return !dwarf_hasattr(die, DW_AT_declaration);
    case DW_TAG_namespace:
    case DW_TAG_module:
    case DW_TAG_class_type:
    case DW_TAG_structure_type:
    case DW_TAG_union_type:
    case DW_TAG_enumeration_type:
    case DW_TAG_lexical_block:
        return true;
    default:
        return false;
    }
}

/* `end` is where the bytes of the children of `parent` end, at the latest. */
static void walk(struct outline *outline, struct pool *pool, Dwarf_Die *parent,
                 const struct scope *around, uintptr_t end, unsigned depth)
{
    Dwarf_Die die, next;
    for (bool more = depth < DEEPEST_SCOPE && !dwarf_child(parent, &next); more;) {
        die = next;
        more = !dwarf_siblingof(&die, &next);
        int tag = dwarf_tag(&die);
        if (!may_hold_functions(&die, tag))
            continue;
        if (tag == DW_TAG_subprogram)
            outline_add_ranges(&outline->functions, pool, &die);
        if (dwarf_haschildren(&die) <= 0)
            continue;
        uintptr_t own_end = more ? (uintptr_t)next.addr : end;
        struct scope *scope = tag == DW_TAG_lexical_block ? NULL : pool_take(pool, sizeof *scope);
        if (scope) {
            *scope = (struct scope){die, around, own_end};
            extents_add(&outline->scopes, pool, (uintptr_t)die.addr, 0, scope);
        }
        walk(outline, pool, &die, scope ?: around, own_end, depth + 1);
    }
}

static const struct outline *outline_around(struct outlines *outlines, Dwarf_Die *die)
{
    struct outline *outline =
        map_get(&outlines->units, outlines->pool, &die->cu, sizeof(Dwarf_CU *), sizeof *outline);
    Dwarf_Die unit;
    if (!outline->is_made && dwarf_diecu(die, &unit, NULL, NULL)) {
        walk(outline, outlines->pool, &unit, NULL, UINTPTR_MAX, 0);
        extents_sort(&outline->functions, outlines->pool);
    }
    outline->is_made = true;
    return outline;
}

bool outline_function_at(struct outlines *outlines, Dwarf_Die *unit, uint64_t address,
                         Dwarf_Die *function)
{
    const struct extent *extent = extents_find(&outline_around(outlines, unit)->functions, address);
    if (extent)
        *function = *(const Dwarf_Die *)extent->owner;
    return extent;
}

bool outline_scope_of(struct outlines *outlines, Dwarf_Die *die, Dwarf_Die *scope)
{
    const struct list *scopes = &outline_around(outlines, die)->scopes;
    size_t before = extents_up_to(scopes, (uintptr_t)die->addr - 1);
    const struct extent *last = before ? scopes->items[before - 1] : NULL;
    const struct scope *found = last ? last->owner : NULL;
    while (found && found->end <= (uintptr_t)die->addr)
        found = found->parent;
    if (found)
        *scope = found->die;
    return found;
}
