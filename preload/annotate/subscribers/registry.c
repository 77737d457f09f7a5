#include "preload/annotate/subscribers/registry.h"

#include <string.h>

#include "common/format/catalog.h"
#include "preload/annotate/name.h"
#include "preload/annotate/segments.h"
#include "preload/profile/op.h"

static struct segments entries;

static NOINLINE struct registry_entry find_entry(uint32_t id)
{
    struct op op;
    const struct name *kind = op_describe(id, &op) ? name_kind(op.kind) : NULL;
    return (struct registry_entry){kind ? kind->id : 0, kind && op.op_class == OP_FUNCTION};
}

struct registry_entry registry_entry(uint32_t op)
{
    struct registry_entry entry = {0}, *known = segments_at(&entries, op, sizeof entry);
    if (UNLIKELY(!known))
        return find_entry(op);
    /* An entry is one word, and threads that race work out the same one. */
    __atomic_load(known, &entry, __ATOMIC_RELAXED);
    if (UNLIKELY(!entry.kind)) {
        entry = find_entry(op);
        __atomic_store(known, &entry, __ATOMIC_RELAXED);
    }
    return entry;
}

EXPORT const char *cprof_status_text(cprof_status status)
{
    static const char texts[][32] = {
        [CPROF_OK] = "success",
        [CPROF_BAD_KIND] = "no such kind",
        [CPROF_BAD_OPERATION] = "no such operation",
        [CPROF_BAD_SUBSCRIPTION] = "no such subscription",
        [CPROF_BAD_ARGUMENT] = "bad argument",
        [CPROF_NO_ROOM] = "no room",
        [CPROF_IN_CALLBACK] = "not allowed in a callback",
        [CPROF_UNTRACED] = "the process is not traced",
    };
    return (size_t)status < sizeof texts / sizeof *texts ? texts[status] : "unknown status";
}

EXPORT cprof_status cprof_iterate_kinds(cprof_kind_visitor *visit, void *data)
{
    if (!visit)
        return CPROF_BAD_ARGUMENT;
    for (uint32_t op = 0; op < op_count(); op++)
        registry_entry(op);
    for (cprof_kind kind = 1; kind < NAME_KINDS; kind++)
        if (name_kind_at(kind) && visit(kind, data))
            break;
    return CPROF_OK;
}

EXPORT cprof_status cprof_iterate_operations(cprof_kind kind, cprof_operation_visitor *visit,
                                             void *data)
{
    if (!name_kind_at(kind))
        return CPROF_BAD_KIND;
    if (!visit)
        return CPROF_BAD_ARGUMENT;
    for (uint32_t op = 0, count = op_count(); op < count; op++)
        if (registry_entry(op).kind == kind && visit(op + 1, data))
            break;
    return CPROF_OK;
}

EXPORT cprof_status cprof_kind_name(cprof_kind kind, const char **name)
{
    const struct name *found = name_kind_at(kind);
    if (!found)
        return CPROF_BAD_KIND;
    if (!name)
        return CPROF_BAD_ARGUMENT;
    *name = found->text;
    return CPROF_OK;
}

static cprof_status describe(cprof_operation operation, const void *result, struct op *op)
{
    if (operation - 1 >= op_count() || !registry_entry(operation - 1).kind ||
        !op_describe(operation - 1, op))
        return CPROF_BAD_OPERATION;
    return result ? CPROF_OK : CPROF_BAD_ARGUMENT;
}

EXPORT cprof_status cprof_operation_name(cprof_operation operation, const char **name)
{
    struct op op;
    cprof_status status = describe(operation, name, &op);
    if (status == CPROF_OK)
        *name = op.name;
    return status;
}

EXPORT cprof_status cprof_operation_kind(cprof_operation operation, cprof_kind *kind)
{
    struct op op;
    cprof_status status = describe(operation, kind, &op);
    if (status == CPROF_OK)
        *kind = registry_entry(operation - 1).kind;
    return status;
}

/* No group is yet to appear, so an unknown one is a mistake. */
static bool is_unknown_group(const char *name)
{
    for (enum catalog_group group = 0; group < GROUP_COUNT; group++)
        if (!strcmp(name, catalog_group_name(group)))
            return false;
    return name[0] == '@';
}

EXPORT cprof_status cprof_kind_id(const char *name, cprof_kind *kind)
{
    if (!name || !kind || strnlen(name, NAME_MAX_BYTES + 1) > NAME_MAX_BYTES)
        return CPROF_BAD_ARGUMENT;
    struct name_key key = {.role = NAME_KIND, .text = name, .size = strlen(name)};
    if (is_unknown_group(name) && !name_find(key))
        return CPROF_BAD_KIND;
    const struct name *found = name_intern(key);
    if (!found || strcmp(found->text, name) != 0)
        return CPROF_NO_ROOM;
    *kind = found->id;
    return CPROF_OK;
}
