#include "common/query/read/decoded/places.h"

#include <string.h>

#include "common/base/text.h"
#include "common/format/interpreted.h"
#include "common/query/read/decoded/once.h"
#include "common/query/user_frame.h"

/* Deeper stacks keep their innermost frames. */
enum { DEEPEST_STACK = 512 };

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
    return decode_once(scan, ref, AS_ENTRY, make_entry);
}

struct place *decode_place(struct scan *scan, profile_ref ref, bool is_data)
{
    return is_data ? decode_once(scan, ref, AS_DATA, make_data)
                   : decode_once(scan, ref, AS_CODE, make_code);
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
    return decode_once(scan, ref, AS_SITE, make_site);
}

const struct stack *decode_stack(struct scan *scan, profile_ref ref)
{
    return decode_once(scan, ref, AS_STACK, make_stack);
}
