#include "common/query/read/cpu/code.h"

#include "common/query/phrase.h"
#include "common/query/read/decode.h"
#include "common/query/user_frame.h"

/* The recorder keeps fewer frames. This bounds the work for a forged chain. */
enum { DEEPEST_FRAME = 2048 };

struct known_frame {
    uint64_t ref;
    struct code_frame *frame;
    size_t depth;
    bool begun;
};

/* Two modules may each have a function of one name. */
struct code_function {
    const char *name, *module;
    struct function function;
};

/* A place that is only a name. */
struct stand_in {
    const char *name;
    struct module *module;
    struct place place;
};

static struct place *stand_in_place(struct scan *scan, const char *name, struct module *module)
{
    struct names *names = scan->names;
    struct stand_in key = {names_string(names, name), .module = module};
    struct stand_in *known = map_get(&scan->report->stand_ins, names->pool, &key,
                                     offsetof(struct stand_in, place), sizeof key);
    if (known && !known->place.resolved)
        known->place =
            (struct place){module, .name = key.name, .resolved = true,
                           .frames = names_frame(names, &(struct source_frame){.name = key.name})};
    return known ? &known->place : NULL;
}

/* Profiles share their frames, so that a merge takes memory only for stacks that differ. */
static struct code_frame *new_frame(struct scan *scan, struct code_frame key)
{
    struct report *report = scan->report;
    return key.function ? map_get(&report->code_frames, report->pool, &key,
                                  offsetof(struct code_frame, user_line), sizeof key)
                        : NULL;
}

struct code_frame *code_stand_in(struct scan *scan, const char *name)
{
    return new_frame(scan, (struct code_frame){.function = stand_in_place(scan, name, NULL)});
}

struct code_frame *code_called_at(struct scan *scan, struct code_frame *caller, struct place *place)
{
    return place ? new_frame(scan, (struct code_frame){caller, place, .site = place}) : caller;
}

struct code_frame *code_function_alone(struct scan *scan, const struct code_frame *frame)
{
    return new_frame(scan, (struct code_frame){code_stand_in(scan, CODE_CUT), frame->function,
                                               .is_own = frame->is_own});
}

/* Whether a function of libc says less than the one there that called it: it has no name, or is
 * where glibc 2.41 and later make all the system calls that can be cancelled. */
static bool is_part_of_caller(struct scan *scan, const struct code_frame *frame)
{
    struct place *function = frame->function,
                 *caller = frame->caller ? frame->caller->function : NULL;
    if (!function || !caller || !function->is_entry || !caller->is_entry || !function->module ||
        function->module != caller->module || strcmp(function->module->name, "libc.so.6") != 0 ||
        !names_resolve(scan->names, caller)->has_symbol)
        return false;
    return !names_resolve(scan->names, function)->has_symbol ||
           strstr(function->name, "syscall_cancel");
}

static struct code_frame *make_frame(struct scan *scan, profile_ref ref, struct code_frame *caller)
{
    const struct profile_cpu_frame *entry = READER_AT(scan->reader, struct profile_cpu_frame, ref);
    const struct profile_site *site =
        entry ? READER_AT(scan->reader, struct profile_site, entry->site) : NULL;
    struct code_frame frame = {.caller = caller};
    if (!site) {
        frame.function = stand_in_place(scan, CODE_CUT, NULL);
    } else if (entry->kind == CPU_FRAME_OWN) {
        frame.function = stand_in_place(scan, CODE_OWN, decode_module(scan, site->module));
        frame.is_own = true;
    } else {
        /* Each place that is decoded is one more for `cprof run` to name and store. */
        frame.function = decode_entry(scan, entry->function);
        if (!frame.function || scan->report->request.kind == ROWS_CPU)
            frame.site = decode_place(scan, entry->site, false);
        frame.function = frame.function ?: frame.site;
        if (scan->report->request.kind == ROWS_CPU && is_part_of_caller(scan, &frame))
            return caller;
    }
    return new_frame(scan, frame);
}

static struct known_frame *slot_of(struct scan *scan, uint64_t ref)
{
    return map_get(&scan->code_frames, scan->scratch, &ref, sizeof ref, sizeof(struct known_frame));
}

struct code_frame *code_frame(struct scan *scan, profile_ref ref)
{
    if (!ref)
        return code_stand_in(scan, CODE_NO_ROOM);
    struct list pending = {0};
    struct known_frame *slot = NULL;
    while (ref && (slot = slot_of(scan, ref)) && !slot->begun) {
        slot->begun = true;
        list_add(&pending, scan->scratch, slot);
        const struct profile_cpu_frame *entry =
            READER_AT(scan->reader, struct profile_cpu_frame, ref);
        ref = entry ? entry->caller : 0;
    }
    const struct known_frame *outer = ref ? slot : NULL;
    while (pending.count) {
        slot = pending.items[--pending.count];
        bool has_caller = outer && outer->depth < DEEPEST_FRAME;
        slot->depth = has_caller ? outer->depth + 1 : 0;
        slot->frame = make_frame(scan, (profile_ref)slot->ref, has_caller ? outer->frame : NULL);
        outer = slot;
    }
    return outer ? outer->frame : NULL;
}

static const struct function *function_of(struct scan *scan, struct place *place)
{
    struct names *names = scan->names;
    struct code_function key = {phrase_code_name(names, place),
                                .module = place->module ? place->module->name : NULL};
    struct code_function *known = map_get(&scan->report->code_functions, names->pool, &key,
                                          offsetof(struct code_function, function), sizeof key);
    if (known && !known->function.name) {
        known->function = (struct function){.symbol = key.name,
                                            .op_class = OP_FUNCTION,
                                            .name = key.name,
                                            .kind = key.module,
                                            .library = key.module};
        known->function.selected = decode_is_selected(scan, &known->function, key.module);
    }
    return known ? &known->function : NULL;
}

/* The innermost line of Python that is the user's, else the innermost; NULL if there is none. */
static struct place *python_line(struct scan *scan, const struct code_frame *frame)
{
    struct place *innermost = NULL, *via = NULL;
    struct module *running = frame->function->module;
    for (; frame && !(frame->site && frame->site->interpreted && !frame->site->is_library);
         frame = frame->caller) {
        via = frame->site;
        innermost = innermost ?: via && via->interpreted ? via : NULL;
    }
    if (!frame || !via)
        return frame ? frame->site : innermost;
    struct {
        uint64_t depth;
        struct place *places[2];
    } stack = {2, {via, frame->site}};
    return user_frame_place(scan->names,
                            &(struct approach){map_get(&scan->names->stacks, scan->names->pool,
                                                       &stack, sizeof stack, sizeof stack),
                                               .library_depth = 1, .fallback = frame->site,
                                               .module = running});
}

/* The user's line that a sample's time belongs to. The outermost frame is _start or its like. */
static struct place *user_line(struct scan *scan, const struct code_frame *frame)
{
    enum { MOST_FRAMES = 64 };
    union {
        struct stack stack;
        char room[sizeof(struct stack) + MOST_FRAMES * sizeof(struct place *)];
    } key = {0};
    struct stack *stack = &key.stack;
    for (const struct code_frame *at = frame;
         at && (at == frame || at->caller) && stack->depth < MOST_FRAMES; at = at->caller)
        if (at->site)
            stack->places[stack->depth++] = at->site;
    size_t size = sizeof *stack + stack->depth * sizeof(struct place *);
    /* Every stack starts in libc, and a line there takes twenty times as long as a whole report. */
    bool is_runtime = user_frame_skips_module(frame->site->module, NULL);
    return user_frame_place(
        scan->names,
        &(struct approach){map_get(&scan->names->stacks, scan->names->pool, stack, size, size),
                           .wrappers = decode_wrappers(scan),
                           .fallback = is_runtime ? frame->function : frame->site,
                           .module = frame->site->module});
}

bool code_describe(struct scan *scan, struct code_frame *frame, struct call *call)
{
    struct list pending = {0};
    for (struct code_frame *at = frame; at && !at->path; at = at->caller)
        list_add(&pending, scan->scratch, at);
    while (pending.count) {
        struct code_frame *at = pending.items[--pending.count];
        at->path = decode_path(scan->names, at->caller ? at->caller->path : NULL,
                               function_of(scan, at->function));
    }
    if (!frame || !frame->path)
        return false;
    call->path = frame->path;
    call->function = frame->path->function;
    call->library = call->function->library;
    if (frame->site && !frame->user_line)
        frame->user_line = python_line(scan, frame) ?: user_line(scan, frame);
    call->site = frame->user_line ?: frame->function;
    return true;
}

/* A function's pieces and copies share a name, and so a place here. */
static struct place *place_in_stack(struct scan *scan, const struct code_frame *frame, bool by_line)
{
    if (by_line && frame->site && names_resolve(scan->names, frame->site)->has_symbol)
        return frame->site;
    return frame->path ? stand_in_place(scan, frame->path->function->name, frame->function->module)
                       : NULL;
}

const struct stack *code_stack(struct scan *scan, const struct code_frame *frame, bool by_line)
{
    enum { ROOM = sizeof(struct stack) + (DEEPEST_FRAME + 1) * sizeof(struct place *) };
    struct stack *stack = scan->code_stack = scan->code_stack ?: pool_take(scan->scratch, ROOM);
    if (!stack)
        return NULL;
    for (stack->depth = 0; frame; frame = frame->caller) {
        stack->places[stack->depth] = place_in_stack(scan, frame, by_line);
        stack->depth += stack->places[stack->depth] != NULL;
    }
    size_t size = sizeof *stack + stack->depth * sizeof *stack->places;
    return map_get(&scan->names->stacks, scan->names->pool, stack, size, size);
}
