#include "common/query/read/salvage.h"

#include <string.h>

#include "common/format/annex.h"
#include "common/query/figures.h"
#include "common/query/read/light/blocks.h"

enum { RECORD_ALIGNMENT = 64, RECORD_FLAGS = (2 * RECORD_LIGHT - 1) & ~RECORD_VARIANT };

/* What a node or an op refers to was there before it. */
static const void *older(struct reader *reader, profile_ref ref, profile_ref than, size_t size)
{
    return ref < than ? reader_at(reader, ref, size) : NULL;
}

/* Tables of small numbers look much like refs and sizes, but not like a string of that size. */
static bool is_name(struct reader *reader, profile_ref ref, profile_ref than)
{
    const struct profile_text *name = older(reader, ref, than, sizeof *name);
    return name && reader_at(reader, ref, sizeof *name + name->size + 1) &&
           strnlen(name->bytes, name->size + 1UL) == name->size;
}

static bool is_node(struct reader *reader, profile_ref ref, profile_ref than)
{
    const struct profile_node *node = older(reader, ref, than, sizeof *node);
    if (!node || node->parent >= ref || node->recursion >= RECURSION_KINDS || node->context > ref)
        return false;
    const struct profile_op *op = older(reader, node->op, ref, sizeof *op);
    if (!op || op->op_class >= OP_CLASSES || op->flags & ~OP_ALL_FLAGS || op->listed > 1)
        return false;
    return is_name(reader, op->name, node->op) && op->library < node->op &&
           (!op->kind || is_name(reader, op->kind, node->op)) &&
           READER_AT(reader, struct profile_text, op->name)->size;
}

/* Other things refer to nodes too, but only a record also has its node's context in that place. */
static bool is_record(struct reader *reader, const struct profile_record *record)
{
    return record->calls && !(record->calls >> 48) && !(record->flags & ~RECORD_FLAGS) &&
           (record->min_ticks <= record->max_ticks || !record->max_ticks) &&
           is_node(reader, record->node, UINT32_MAX) &&
           (record->flags & RECORD_UNROOTED ||
            record->context == READER_AT(reader, struct profile_node, record->node)->context);
}

/* If the header's size is what was damaged, a live profile's whole reserve would be searched. A
 * file that has been grown again may have part of a page beyond what is committed. */
static uint64_t searched_bytes(const struct reader *reader)
{
    enum { PAGE_BYTES = 4096 };
    uint64_t committed = reader->header->committed_bytes;
    return committed && committed + PAGE_BYTES < reader->size ? committed + PAGE_BYTES
                                                              : reader->size;
}

/* An annex's records mean nothing by the profile's refs, and its user can make them mean anything.
 */
static uint64_t annex_bytes_at(const void *place)
{
    _Static_assert(ANNEX_PIECE_ALIGNMENT % RECORD_ALIGNMENT == 0, "the search meets each piece");
    const struct profile_annex_piece *piece = place;
    return piece->mark == ANNEX_PIECE_MARK ? piece->size & -RECORD_ALIGNMENT : 0;
}

static bool is_light_block(const void *place)
{
    _Static_assert(LIGHT_CALLS_ALIGNMENT % RECORD_ALIGNMENT == 0, "the search meets each block");
    return ((const struct profile_light_calls *)place)->mark == LIGHT_CALLS_MARK;
}

struct salvage salvage_find(struct scan *scan)
{
    struct salvage found = {0};
    struct reader *reader = scan->reader;
    uint64_t faults = reader->faults;
    uint64_t first = (reader->sizes.header + RECORD_ALIGNMENT - 1) & -RECORD_ALIGNMENT;
    uint64_t end = searched_bytes(reader);
    const struct profile_record *record;
    for (uint64_t at = first; at + sizeof *record <= end; at += RECORD_ALIGNMENT) {
        profile_ref ref = (profile_ref)(at / PROFILE_REF_UNIT);
        record = READER_AT(reader, struct profile_record, ref);
        if (!record || reader_has_visited(reader, ref))
            continue;
        uint64_t annex_bytes = annex_bytes_at(record);
        if (annex_bytes)
            at += least_of(annex_bytes, end);
        else if (is_light_block(record))
            light_blocks_add(scan, ref, &found.light_blocks);
        else if (is_record(reader, record) && READER_VISIT(reader, struct profile_record, ref))
            list_add(&found.records, scan->scratch, record);
    }
    reader->faults = faults;
    return found;
}
