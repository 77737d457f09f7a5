#include "common/query/read/decode.h"

#include <string.h>

#include "common/query/read/alike/quiet_locks.h"
#include "common/query/user_frame.h"

struct first_use {
    profile_ref subject, site;
    const struct profile_record *record;
};

static void find_first_uses(struct scan *scan, struct process *process)
{
    LIST_EACH (const struct lane, lane, &process->lanes) {
        LIST_EACH (const struct profile_record, record, &lane->records) {
            reader_step(scan->reader);
            const struct node *node = record->subject ? decode_node(scan, record->node) : NULL;
            if (!node || !(node->flags & OP_ON_LOCK))
                continue;
            struct first_use *use = map_get(&process->first_uses, scan->scratch, &record->subject,
                                            sizeof use->subject, sizeof *use);
            if (use && record->site && (!use->record || record < use->record))
                *use = (struct first_use){use->subject, record->site, record};
        }
    }
    process->knows_first_uses = true;
}

static struct lock *lock_of(struct scan *scan, struct process *process, profile_ref subject)
{
    struct lock key = {.place = decode_place(scan, subject, true)};
    if (key.place && !key.place->module) {
        if (!process->knows_first_uses)
            find_first_uses(scan, process);
        const struct first_use *use = map_find(&process->first_uses, &subject, sizeof subject);
        key.first_use = use ? decode_site(scan, use->site) : NULL;
    }
    return map_get(&scan->names->locks, scan->names->pool, &key, offsetof(struct lock, name),
                   sizeof key);
}

static struct lock *lock_unless_quiet(struct scan *scan, struct process *process,
                                      const struct profile_record *record, unsigned savings)
{
    if (!(savings & WITHOUT_QUIET_LOCK) || record->variants ||
        !quiet_locks_include(scan, record->subject))
        return lock_of(scan, process, record->subject);
    /* Its variable's name is to be stored all the same. */
    if (scan->report->request.want & WANT_SITES)
        decode_place(scan, record->subject, true);
    return NULL;
}

static struct lock *lock_titled(struct scan *scan, const char *title)
{
    struct lock key = {.title = title};
    return map_get(&scan->names->locks, scan->names->pool, &key, offsetof(struct lock, name),
                   sizeof key);
}

/* NULL for a path that the report has not met. Nothing is remembered, so its size is bounded. */
static const char *known_file(struct scan *scan, profile_ref ref)
{
    enum { MOST_BYTES = 256 };
    const struct profile_text *text = READER_AT(scan->reader, struct profile_text, ref);
    size_t size = text ? text->size : 0;
    if (!size || size > MOST_BYTES || !reader_at(scan->reader, ref, sizeof *text + size) ||
        text->bytes[0] != '/')
        return decode_text(scan, ref);
    return map_find(&scan->names->texts, text->bytes, size);
}

static void decode_subject(struct scan *scan, struct process *process, uint32_t op_flags,
                           const struct profile_record *record, unsigned savings, struct call *call)
{
    bool folded = record->flags & (RECORD_FOLDED | RECORD_COARSE | RECORD_UNROOTED);
    folded |= savings & WITHOUT_OPEN_FILE && record->flags & RECORD_LIGHT;
    call->on_fifo = record->flags & RECORD_ON_FIFO;
    if (record->flags & RECORD_ON_GIL)
        call->lock = lock_titled(scan, names_string(scan->names, "GIL"));
    else if (op_flags & OP_ON_LOCK && folded)
        call->lock = lock_of(scan, process, 0);
    else if (op_flags & OP_ON_LOCK && record->subject)
        call->lock = lock_unless_quiet(scan, process, record, savings);
    else if (op_flags & OP_ON_FILE && folded)
        call->file = names_string(scan->names, FOLDED_FILES);
    else if (op_flags & OP_ON_FILE)
        call->file = savings & WITHOUT_NEW_FILE && !(record->flags & RECORD_CONTENDS)
                         ? known_file(scan, record->subject)
                         : decode_text(scan, record->subject);
    if (record->flags & RECORD_CONTENDS && call->file)
        call->lock = lock_titled(scan, call->file);
}

/* A call made inside `operator new` has the site of new's caller. Its stack starts there too. */
static const struct stack *stack_from_site(struct scan *scan, const struct call *call)
{
    enum { MOST_LENDING_FRAMES = 8 };
    const struct stack *stack = call->stack;
    for (uint64_t first = 0; first < stack->depth && first <= MOST_LENDING_FRAMES; first++) {
        if (!user_frame_has(call->site, stack->places[first]))
            continue;
        size_t places_size = (stack->depth - first) * sizeof *stack->places;
        size_t size = sizeof *stack + places_size;
        struct stack *rest = first ? pool_take(scan->scratch, size) : NULL;
        if (!rest)
            break;
        rest->depth = stack->depth - first;
        memcpy(rest->places, stack->places + first, places_size);
        return map_get(&scan->names->stacks, scan->names->pool, rest, size, size);
    }
    return stack;
}

const struct node *decode_call_saving(struct scan *scan, const struct lane *lane,
                                      const struct profile_record *record,
                                      const struct profile_record *variant, unsigned savings,
                                      struct call *call)
{
    const struct node *node = decode_node(scan, record->node);
    if (!node) {
        scan->reader->faults++;
        return NULL;
    }
    bool contends =
        record->flags & RECORD_ON_GIL || (variant && variant->outcome & OUTCOME_CONTENDED);
    *call = (struct call){
        .thread = lane->thread,
        .function = node->path->function,
        .path = node->path,
        .library = node->library,
        .recursion = node->recursion,
        .site = savings & WITHOUT_SITE ? NULL : decode_site(scan, record->site),
        .stack = variant && !(savings & WITHOUT_SITE) ? decode_stack(scan, variant->stack) : NULL,
        .error = variant ? (uint16_t)(variant->outcome & ~OUTCOME_CONTENDED) : 0,
        .idle = node->flags & OP_IDLE && !contends,
    };
    if (call->stack && path_lender(call->path))
        call->stack = stack_from_site(scan, call);
    decode_subject(scan, lane->process, node->flags, record, savings, call);
    return node;
}

const struct node *decode_call(struct scan *scan, const struct lane *lane,
                               const struct profile_record *record,
                               const struct profile_record *variant, struct call *call)
{
    return decode_call_saving(scan, lane, record, variant, 0, call);
}
