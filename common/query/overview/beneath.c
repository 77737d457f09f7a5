#include "common/query/overview/beneath.h"

enum { MOST_LEVELS = 32 };

static bool recurs_below(const struct path *inner, const struct path *outer)
{
    while (inner != outer && inner->function != outer->function)
        inner = inner->parent;
    return inner != outer;
}

void beneath_add(struct report *report, const struct call *call, const struct counts *counts)
{
    const struct path *outer = call->function->flags & OP_ON_FILE ? call->path->parent : NULL;
    for (int level = 0; outer && level < MOST_LEVELS; level++, outer = outer->parent) {
        if (!function_is_chosen(outer->function) || recurs_below(call->path, outer))
            continue;
        struct io_beneath key = {outer->function, .function = call->function};
        struct io_beneath *io = map_get(&report->beneath, report->pool, &key,
                                        offsetof(struct io_beneath, calls), sizeof key);
        if (!io)
            return;
        io->calls += counts->calls;
        io->self_ns += counts->self_ns;
        io->bytes += counts->bytes;
    }
}
