#include "common/query/user_frame.h"

#include "common/format/catalog.h"
#include "common/format/library_code.h"
#include "common/settings/pattern.h"
#include "common/settings/wrapper_names.h"

struct site {
    struct approach approach;
    struct place place;
    /* What the user's frame called: an inlined function, or else the outermost one at a place. */
    const struct source_frame *via_frame;
    struct place *via_place;
    const char *via; /* once it is named */
};

static struct site *site_of(const struct place *place)
{
    return (struct site *)((const char *)place - offsetof(struct site, place));
}

bool user_frame_skips_module(const struct module *module, const char *wrappers)
{
    return module && (library_code_is_module(module->name) ||
                      (wrappers && wrapper_names_match_module(wrappers, module->name)));
}

static bool is_library(const struct source_frame *frame)
{
    return frame->file ? library_code_is_file(frame->file) : library_code_is_name(frame->name);
}

bool user_frame_is_library(const struct place *place, const struct source_frame *frame)
{
    return place->interpreted ? place->is_library
                              : user_frame_skips_module(place->module, NULL) || is_library(frame);
}

static bool is_wrapper(const struct source_frame *frame, const char *wrappers)
{
    struct pattern_subject subject = {.name = frame->name, .demangled = frame->name};
    return wrappers && pattern_list_matches(wrappers, &subject);
}

/* The innermost of the user's functions at one address, or NULL. *inner is the one that it called
 * there. What is inlined into a wrapper is a part of it. */
static const struct source_frame *find_at(const struct place *place, bool is_known_library,
                                          const char *wrappers, const struct source_frame **inner)
{
    if (place->interpreted)
        return place->is_library ? NULL : place->frames;
    const struct source_frame *found = NULL, *before = NULL;
    for (const struct source_frame *at = place->frames; at; before = at, at = at->outer) {
        bool is_passed = is_known_library && !at->outer;
        if (is_wrapper(at, wrappers) || (is_passed && !is_library(at))) {
            found = NULL;
        } else if (!found && !is_library(at)) {
            found = at;
            *inner = before;
        }
    }
    return found;
}

static void take_place(struct site *site, const struct place *place)
{
    site->place.address = place->address;
    site->place.name = place->name;
    site->place.source = place->source;
    site->place.frames = place->frames;
    site->place.callee = place->callee;
    site->place.has_symbol = place->has_symbol;
}

static void choose(struct names *names, struct place *place)
{
    struct site *site = site_of(place);
    const struct approach *approach = &site->approach;
    /* Even an extension's own code is charged to the line of Python that called it. */
    for (uint64_t i = approach->fallback->interpreted ? approach->library_depth : 0;
         i < approach->frames->depth; i++) {
        struct place *at = approach->frames->places[i];
        const struct source_frame *frame = NULL, *inner = NULL;
        if (!user_frame_skips_module(at->module, approach->wrappers))
            frame = find_at(names_resolve(names, at), i < approach->library_depth,
                            approach->wrappers, &inner);
        if (!frame)
            continue;
        take_place(site, at);
        place->name = frame->name;
        place->source = names_frame_source(names, frame);
        place->frames = frame;
        site->via_frame = inner;
        site->via_place = i ? approach->frames->places[i - 1] : NULL;
        return;
    }
    take_place(site, names_resolve(names, approach->fallback));
    uint64_t depth = approach->frames->depth;
    if (depth > 1 && approach->library_depth == depth - 1)
        site->via_place = approach->frames->places[depth - 2];
}

struct place *user_frame_place(struct names *names, const struct approach *approach)
{
    struct site *site =
        approach->frames && approach->fallback
            ? map_get(&names->sites, names->pool, approach, sizeof *approach, sizeof *site)
            : NULL;
    if (!site)
        return approach->fallback;
    if (!site->place.choose)
        site->place =
            (struct place){approach->module, approach->fallback->address, .choose = choose};
    return &site->place;
}

/* Headers turn fopen into fopen64, and printf into __printf_chk. */
static const char *callee_name(struct names *names, const char *symbol)
{
    const struct catalog_row *row = catalog_find(symbol);
    return names_of_function(names, row ? row->name : symbol);
}

/* Its symbol says that, where reading libc's debug information would take ten times a whole report.
 */
static const char *outermost_function(struct names *names, struct place *place)
{
    if (!place->resolved && place->name && !place->frames)
        return place->name;
    struct place whole = {place->module, place->address, .is_entry = true};
    if (!place->name && place->module && names_resolve(names, &whole)->has_symbol)
        return whole.name;
    const struct source_frame *frame = names_resolve(names, place)->frames;
    /* Offsets into a stripped library would split one line into many rows, and say nothing. */
    if (!place->has_symbol && place->module)
        return place->module->name;
    while (frame && frame->outer)
        frame = frame->outer;
    return frame ? frame->name : NULL;
}

const char *user_frame_via(struct names *names, struct place *place)
{
    if (!place || !names_resolve(names, place)->choose)
        return NULL;
    struct site *site = site_of(place);
    if (site->via_frame || !site->via_place)
        return site->via_frame ? site->via_frame->name : NULL;
    /* The next frame may be of a function that this one jumped to. */
    if (!site->via)
        site->via = place->callee ? callee_name(names, place->callee)
                                  : outermost_function(names, site->via_place);
    return site->via;
}

bool user_frame_has(const struct place *site, const struct place *place)
{
    const struct stack *frames = site && site->choose ? site_of(site)->approach.frames : NULL;
    for (uint64_t i = 0; frames && i < frames->depth; i++)
        if (frames->places[i] == place)
            return true;
    return site == place;
}
