#include "preload/python/caller.h"

#include "preload/profile/intern.h"
#include "preload/profile/run_settings.h"
#include "preload/python/native.h"
#include "preload/python/thread_name.h"
#include "preload/python/trails.h"
#include "preload/sys/arena.h"

enum { PASSED_BITS = 4 };

struct search {
    struct python_frames frames;
    struct python_notes notes;
    /* The library's code and files among these frames. An import has the same few many times. A
     * file has its lowest bit set. */
    uintptr_t passed[1 << PASSED_BITS];
};

INLINE uintptr_t *passed_slot(struct search *search, uintptr_t object)
{
    return &search->passed[known_mix(0, object) >> (64 - PASSED_BITS)];
}

INLINE bool step(struct search *search)
{
    struct python_frames *frames = &search->frames;
    python_note(&search->notes, frames->frame + frames->peek.python->layout.frame_previous);
    return python_frames_step(frames);
}

/* Whether the calls of a live code object belong to its caller. Only CPROF_THROUGH needs its name.
 */
static NOINLINE bool is_library(struct search *search, uintptr_t code)
{
    struct peek peek = search->frames.peek;
    uintptr_t file = peek_word(code + peek.python->layout.code_file);
    if (*passed_slot(search, file) == (file | 1) || python_file(peek, file) & PYTHON_IN_LIBRARY) {
        python_note_file(&search->notes, peek, code);
        *passed_slot(search, file) = file | 1;
    } else if (*run_settings.through && python_function(peek, code) & PYTHON_IN_LIBRARY) {
        python_note_code(&search->notes, peek, code, true);
    } else {
        return false;
    }
    *passed_slot(search, code) = code;
    return true;
}

static python_place noted_place(struct search *search)
{
    const struct python_frames *frames = &search->frames;
    uintptr_t code = python_frames_code(frames);
    if (python_frames_is_hidden(frames))
        return 0;
    if (!python_code_is_live(frames->peek, code)) {
        search->notes.end = search->notes.next; /* nothing would show that it is still so */
        return 0;
    }
    python_place place = python_frames_place(frames);
    python_note(&search->notes, frames->frame + frames->peek.python->layout.frame_instruction);
    python_note_code(&search->notes, frames->peek, code, !(place & PYTHON_IN_LIBRARY));
    return place;
}

/* *via is the code of the outermost frame of the library's that was passed, if any was. */
static python_place find_user(struct search *search, uintptr_t *via)
{
    const struct python_frames *frames = &search->frames;
    python_place place = 0;
    do {
        python_note(&search->notes, frames->frame + frames->peek.python->layout.frame_code);
        uintptr_t code = python_frames_code(frames);
        if (!code || python_frames_is_hidden(frames))
            continue;
        if (LIKELY(*passed_slot(search, code) == code) ||
            (python_code_is_live(frames->peek, code) && is_library(search, code)))
            *via = code;
        else
            place = noted_place(search);
    } while (!place && step(search));
    return place;
}

/* Of the library's frames above the user's, only the outermost is named, and it needs no line. */
static struct python_caller find_caller(struct search *search, const struct python_frames *first)
{
    uintptr_t via = 0;
    python_place place = find_user(search, &via);
    if (place && via) {
        python_note_code(&search->notes, first->peek, via, false);
        return (struct python_caller){(profile_ref)place,
                                      (profile_ref)python_function(first->peek, via)};
    }
    search->frames = *first;
    while (!place && !(place = noted_place(search)) && python_frames_step(&search->frames)) {
    }
    return (struct python_caller){(profile_ref)place, 0};
}

INLINE struct python_caller caller_of(const struct python_trail *trail)
{
    return (struct python_caller){trail->site, trail->via};
}

/* Here and below, `trails` is NULL if the thread has none that it can use now. */
static NOINLINE struct python_caller walk(struct python_trails *trails)
{
    struct search search = {0};
    if (!python_frames_begin(&search.frames))
        return (struct python_caller){0};
    const struct python_frames first = search.frames;
    if (trails)
        search.notes = python_trails_open(trails, &first);
    struct python_caller caller = find_caller(&search, &first);
    if (trails)
        python_trails_keep(trails, &first, search.notes, caller.site, caller.via);
    return caller;
}

/* False if no walk is needed. Its frame is gone before one begins, as the stack may be small. */
static NOINLINE bool needs_walk(struct python_trails *trails, struct python_caller *caller)
{
    struct python_frames frames;
    if (!python_frames_begin(&frames))
        return false;
    python_watch_name(&frames);
    if (!trails || !python_trails_find(trails, &frames))
        return true;
    *caller = caller_of(trails->latest);
    return false;
}

INLINE struct python_caller look_up(struct python_trails *trails)
{
    struct python_caller caller = {0};
    return needs_walk(trails, &caller) ? walk(trails) : caller;
}

static NOINLINE struct python_caller look_up_without_trails(void)
{
    struct lane *lane = lane_locals.own;
    struct python_caller caller = look_up(NULL);
    if (caller.site && lane && lane->thread && !lane->borrowed)
        arena_once(&lane->python_trails, sizeof *lane->python_trails);
    return caller;
}

/* Most calls come from where the last one did. In an unchanged age, no page needs checking. */
INLINE bool latest_holds(const struct python_trails *trails, const struct lane *lane)
{
    struct peek peek = peek_begin();
    return LIKELY(trails->age == peek.age && trails->latest) &&
           python_trail_holds(trails->latest, (uintptr_t)pthread_getspecific(trails->key)) &&
           python_name_seems_same(lane);
}

struct python_caller python_caller(void)
{
    const struct lane *lane = lane_locals.own;
    struct python_trails *trails = LIKELY(lane) ? lane->python_trails : NULL;
    if (UNLIKELY(!trails || trails->in_use))
        return look_up_without_trails();
    trails->in_use = true;
    SIGNAL_FENCE();
    struct python_caller caller =
        LIKELY(latest_holds(trails, lane)) ? caller_of(trails->latest) : look_up(trails);
    SIGNAL_FENCE();
    trails->in_use = false;
    return caller;
}

profile_ref python_caller_site(struct python_caller caller, profile_ref native, uintptr_t code)
{
    if (!caller.via && python_native(python_running, code) == NATIVE_EXTENSION)
        caller.via = native;
    if (!caller.via)
        return caller.site;
    uint64_t hash = known_mix(known_mix(0, (uint64_t)caller.via << 32 | caller.site), 1);
    profile_ref site = (profile_ref)known_recall(python_running, hash);
    if (site)
        return site;
    const profile_ref stack[] = {2, caller.via, caller.site}; /* a profile_stack */
    struct profile_site key = *(const struct profile_site *)mapping_at(caller.site);
    key.via = intern_object(INTERN_STACK, stack, sizeof stack, sizeof stack, STORE_DETAIL);
    site = intern_object(INTERN_SITE, &key, sizeof key, sizeof key, STORE_DETAIL);
    return (profile_ref)known_remember(python_running, hash, site);
}
