#include "common/query/read/decode.h"

#include <string.h>

#include "common/base/text.h"
#include "common/format/interpreted.h"
#include "common/query/user_frame.h"
#include "common/settings/pattern.h"

enum meaning { AS_TEXT, AS_OP, AS_NODE, AS_MODULE, AS_CODE, AS_ENTRY, AS_DATA, AS_SITE, AS_STACK };

/* Deeper stacks keep their innermost frames. */
enum { DEEPEST_STACK = 512 };

struct decoded {
    profile_ref ref;
    uint32_t meaning;
    void *value;
    bool done;
};

typedef void *decoder(struct scan *scan, profile_ref ref);

static struct decoded *slot_of(struct scan *scan, profile_ref ref, enum meaning meaning)
{
    if (!ref)
        return NULL;
    struct decoded **recent = &scan->recent[ref * 0x9e3779b9U >> (32 - SCAN_RECENT_BITS)];
    if (*recent && (*recent)->ref == ref && (*recent)->meaning == meaning)
        return *recent;
    struct decoded key = {.ref = ref, .meaning = meaning};
    return *recent = map_get(&scan->decoded, scan->scratch, &key, offsetof(struct decoded, value),
                             sizeof key);
}

static void *once(struct scan *scan, profile_ref ref, enum meaning meaning, decoder *decode)
{
    struct decoded *slot = slot_of(scan, ref, meaning);
    if (!slot)
        return NULL;
    if (!slot->done) {
        slot->done = true;
        slot->value = decode(scan, ref);
    }
    return slot->value;
}

/* A NUL is shown as @, as is the custom for the abstract sockets that hold one. */
static void *make_text(struct scan *scan, profile_ref ref)
{
    size_t size;
    const char *bytes = reader_text(scan->reader, ref, &size);
    if (bytes && memchr(bytes, '\0', size)) {
        char *shown = pool_take(scan->scratch, size);
        for (size_t i = 0; shown && i < size; i++)
            shown[i] = bytes[i] ? bytes[i] : '@';
        bytes = shown;
    }
    return bytes ? (void *)names_text(scan->names, bytes, size) : NULL;
}

const char *decode_text(struct scan *scan, profile_ref ref)
{
    return once(scan, ref, AS_TEXT, make_text);
}

static void *make_module(struct scan *scan, profile_ref ref)
{
    bool has_name = scan->reader->header->version > 1;
    const struct profile_module *entry = reader_at(
        scan->reader, ref, has_name ? sizeof *entry : offsetof(struct profile_module, name));
    struct module key = {.path = entry ? decode_text(scan, entry->path) : NULL};
    if (!key.path)
        return NULL;
    uint32_t size = entry->build_id_size;
    key.build_id_size = size < sizeof key.build_id ? size : sizeof key.build_id;
    memcpy(key.build_id, entry->build_id, key.build_id_size);
    key.file_bytes = entry->file_bytes;
    key.mtime_ns = entry->mtime_ns;
    key.name = has_name ? decode_text(scan, entry->name) : NULL;
    if (!key.name)
        key.name = names_string(scan->names, text_basename(key.path));
    return map_get(&scan->names->modules, scan->names->pool, &key, offsetof(struct module, symbols),
                   sizeof key);
}

struct module *decode_module(struct scan *scan, profile_ref ref)
{
    return once(scan, ref, AS_MODULE, make_module);
}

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
    return once(scan, ref, AS_OP, make_op);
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
    while ((slot = slot_of(scan, ref, AS_NODE)) && !slot->done) {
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

static const struct source_frame *stored_frames(struct scan *scan, profile_ref ref)
{
    struct list chain = {0};
    const struct profile_source_frame *entry;
    while (chain.count < DEEPEST_STACK &&
           (entry = READER_AT(scan->reader, struct profile_source_frame, ref)) &&
           list_add(&chain, scan->scratch, entry))
        ref = entry->outer < ref ? entry->outer : 0;
    const struct source_frame *outer = NULL;
    while (chain.count) {
        entry = chain.items[--chain.count];
        struct source_frame frame = {outer, decode_text(scan, entry->name) ?: "?",
                                     decode_text(scan, entry->file), entry->line};
        outer = names_frame(scan->names, &frame);
    }
    return outer;
}

static void use_stored_symbol(struct scan *scan, profile_ref site, struct place *place)
{
    struct profile_symbol entry = {0};
    size_t size =
        scan->reader->header->version > 1 ? sizeof entry : offsetof(struct profile_symbol, frames);
    profile_ref ref = reader_follow(&scan->reader->header->symbols);
    const struct profile_symbols *symbols = READER_AT(scan->reader, struct profile_symbols, ref);
    uint64_t low = 0, high = symbols ? symbols->count : 0;
    if (!high || !reader_at(scan->reader, ref, sizeof *symbols + high * size))
        return;
    while (low < high && entry.site != site) {
        uint64_t middle = (low + high) / 2;
        memcpy(&entry, (const char *)symbols->entries + middle * size, size);
        if (entry.site < site)
            low = middle + 1;
        else
            high = middle;
    }
    if (entry.site == site) {
        place->name = decode_text(scan, entry.name);
        place->source = decode_text(scan, entry.source);
        place->frames = stored_frames(scan, entry.frames);
        place->callee = decode_text(scan, entry.callee);
    }
}

/* Its module is its file. The profile has all that there is to know of it. */
static struct place *interpreted_place(struct scan *scan, const struct profile_site *site,
                                       const char *file, struct place key)
{
    struct names *names = scan->names;
    const char *name = decode_text(scan, (profile_ref)site->address) ?: "?";
    struct module module = {file, .name = names_string(names, text_basename(file))};
    key.module = map_get(&names->modules, names->pool, &module, offsetof(struct module, symbols),
                         sizeof module);
    key.address = 0;
    key.interpreted = name;
    struct place *place =
        map_get(&names->places, names->pool, &key, offsetof(struct place, name), sizeof key);
    if (place) {
        place->name = name;
        place->source = key.annotation;
        place->is_library = site->address & SITE_IN_LIBRARY;
    }
    return place;
}

static struct place *make_place(struct scan *scan, profile_ref ref, enum meaning meaning)
{
    const struct profile_site *site = READER_AT(scan->reader, struct profile_site, ref);
    if (!site)
        return NULL;
    struct names *names = scan->names;
    const char *file = decode_text(scan, site->source);
    struct place key = {
        .module = decode_module(scan, site->module),
        .address = site->address,
        .annotation = file ? names_format(names, "%s:%u", file, site->line) : NULL,
        .is_data = meaning == AS_DATA,
        .is_entry = meaning == AS_ENTRY,
    };
    if (file && site->address & SITE_INTERPRETED)
        return interpreted_place(scan, site, file, key);
    struct place *place =
        map_get(&names->places, names->pool, &key, offsetof(struct place, name), sizeof key);
    if (place && !place->name)
        use_stored_symbol(scan, ref, place);
    if (place)
        place->ref = ref;
    return place;
}

static void *make_code(struct scan *scan, profile_ref ref)
{
    return make_place(scan, ref, AS_CODE);
}

static void *make_data(struct scan *scan, profile_ref ref)
{
    return make_place(scan, ref, AS_DATA);
}

static void *make_entry(struct scan *scan, profile_ref ref)
{
    return make_place(scan, ref, AS_ENTRY);
}

struct place *decode_entry(struct scan *scan, profile_ref ref)
{
    return once(scan, ref, AS_ENTRY, make_entry);
}

struct place *decode_place(struct scan *scan, profile_ref ref, bool is_data)
{
    return is_data ? once(scan, ref, AS_DATA, make_data) : once(scan, ref, AS_CODE, make_code);
}

static void *make_stack(struct scan *scan, profile_ref ref)
{
    const struct profile_stack *entry = READER_AT(scan->reader, struct profile_stack, ref);
    uint64_t depth = entry ? entry->depth : 0;
    depth = depth < DEEPEST_STACK ? depth : DEEPEST_STACK;
    if (!depth || !reader_span(scan->reader, ref, sizeof *entry + depth * sizeof *entry->sites))
        return NULL;
    struct stack *stack = pool_take(scan->scratch, sizeof *stack + depth * sizeof *stack->places);
    if (!stack)
        return NULL;
    for (uint64_t i = 0; i < depth; i++) {
        stack->places[stack->depth] = decode_place(scan, entry->sites[i], false);
        stack->depth += stack->places[stack->depth] != NULL;
    }
    size_t size = sizeof *stack + stack->depth * sizeof *stack->places;
    return map_get(&scan->names->stacks, scan->names->pool, stack, size, size);
}

const char *decode_wrappers(struct scan *scan)
{
    return decode_text(scan, scan->reader->header->through);
}

/* A frame in a library's own module hides none of the user's, so it matters only if the user's
 * called it. Leaving out the others spares naming them. */
static bool is_worth_naming(struct scan *scan, const profile_ref *ref)
{
    for (const profile_ref *end = ref + 2; ref < end; ref++) {
        const struct profile_site *site = READER_AT(scan->reader, struct profile_site, *ref);
        if (site &&
            !user_frame_skips_module(decode_module(scan, site->module), decode_wrappers(scan)))
            return true;
    }
    return false;
}

static const struct stack *frames_between(struct scan *scan, const profile_ref *refs,
                                          uint64_t depth)
{
    struct stack *stack = pool_take(scan->scratch, sizeof *stack + depth * sizeof *stack->places);
    for (uint64_t i = 0; stack && i < depth; i++) {
        if (i + 1 < depth && !is_worth_naming(scan, refs + i))
            continue;
        stack->places[stack->depth] = decode_place(scan, refs[i], false);
        stack->depth += stack->places[stack->depth] != NULL;
    }
    if (!stack || !stack->depth)
        return NULL;
    size_t size = sizeof *stack + stack->depth * sizeof *stack->places;
    return map_get(&scan->names->stacks, scan->names->pool, stack, size, size);
}

static void *make_site(struct scan *scan, profile_ref ref)
{
    const struct profile_site *site = READER_AT(scan->reader, struct profile_site, ref);
    /* In format 1, a site is the call's own return address. */
    if (!site || scan->reader->header->version == 1 || (site->source && !site->via))
        return decode_place(scan, ref, false);
    const struct profile_stack *via = READER_AT(scan->reader, struct profile_stack, site->via);
    uint64_t depth = via ? via->depth : 0;
    if (!depth || depth > DEEPEST_STACK ||
        !reader_span(scan->reader, site->via, sizeof *via + depth * sizeof *via->sites))
        via = NULL;
    const profile_ref *refs = via ? via->sites : &ref;
    struct approach approach = {frames_between(scan, refs, via ? depth : 1),
                                .wrappers = decode_wrappers(scan)};
    if (!approach.frames)
        return NULL;
    struct place *const *places = approach.frames->places,
                        *last = places[approach.frames->depth - 1];
    bool is_users = !via || (depth > 1 && (last->interpreted || last->address == site->address));
    approach.library_depth = approach.frames->depth - is_users;
    approach.fallback = is_users ? last : decode_place(scan, refs[0], false);
    approach.module = approach.fallback ? approach.fallback->module : NULL;
    /* The user's code may yet be found inlined, in the module that has the library's templates. */
    for (uint64_t i = approach.frames->depth; !is_users && i--;)
        if (!user_frame_skips_module(places[i]->module, approach.wrappers))
            approach.module = places[i]->module;
    return user_frame_place(scan->names, &approach);
}

struct place *decode_site(struct scan *scan, profile_ref ref)
{
    return once(scan, ref, AS_SITE, make_site);
}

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
    else if (op_flags & OP_ON_LOCK && (folded || record->subject))
        call->lock = lock_of(scan, process, folded ? 0 : record->subject);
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

const struct stack *decode_stack(struct scan *scan, profile_ref ref)
{
    return once(scan, ref, AS_STACK, make_stack);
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
