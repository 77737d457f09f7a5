#include "preload/python/caller.h"

#include "preload/profile/gate.h"
#include "preload/profile/intern.h"
#include "preload/python/native.h"
#include "preload/sys/arena.h"

THREAD_LOCAL struct python_latest python_latest;

struct search {
    struct python_frames frames;
    struct python_notes notes;
};

INLINE bool step(struct search *search)
{
    struct python_frames *frames = &search->frames;
    python_note(&search->notes, frames->frame + frames->peek.python->layout.frame_previous);
    return python_frames_step(frames);
}

INLINE python_place noted_place(struct search *search)
{
    const struct python_frames *frames = &search->frames;
    if (python_frames_is_hidden(frames))
        return 0;
    python_note(&search->notes, frames->frame + frames->peek.python->layout.frame_instruction);
    python_place place = python_frames_place(frames);
    if (UNLIKELY(!place) && !python_owner(frames->peek, python_frames_code(frames)))
        search->notes.end = search->notes.next; /* nothing would show that it is still no code */
    return place;
}

/* *via is the code of the outermost frame of the library's that was passed, if any was. */
INLINE python_place find_user(struct search *search, uintptr_t *via)
{
    const struct python_frames *frames = &search->frames;
    python_place place = 0;
    do {
        python_note(&search->notes, frames->frame + frames->peek.python->layout.frame_code);
        uintptr_t code = python_frames_code(frames);
        if (!code || python_frames_is_hidden(frames))
            continue;
        if (python_owner(frames->peek, code) == PYTHON_IN_LIBRARY)
            *via = code;
        else
            place = noted_place(search);
    } while (!place && step(search));
    return place;
}

/* Of the library's frames above the user's, only the outermost is named, and it needs no line. */
INLINE struct python_caller find_caller(struct search *search, const struct python_frames *first)
{
    uintptr_t via = 0;
    python_place place = find_user(search, &via);
    if (place && via)
        return (struct python_caller){(profile_ref)place,
                                      (profile_ref)python_function(first->peek, via)};
    if (!place)
        search->frames = *first;
    while (!place && !(place = noted_place(search)) && python_frames_step(&search->frames)) {
    }
    return (struct python_caller){(profile_ref)place, 0};
}

static void make_latest(const struct python_trails *trails, const struct python_trail *trail,
                        const struct python_frames *frames, struct python_caller caller)
{
    python_latest = (struct python_latest){
        trail,         frames->state, caller, trails->stamp, frames->peek.python->state_key->key,
        .in_use = true};
}

/* A forked child's gate has been wiped. */
static void tell_gate(const struct python_interpreter *python)
{
    if (gate.interpreter_bytes)
        return;
    gate.interpreter_start = python->start;
    gate.interpreter_bytes = python->bytes;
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
        make_latest(trails, python_trails_keep(trails, &first, search.notes, caller), &first,
                    caller);
    return caller;
}

/* False if no walk is needed. Its frame is gone before one begins, as the stack may be small. */
static NOINLINE bool needs_walk(struct python_trails *trails, struct python_caller *caller)
{
    struct python_frames frames;
    if (trails)
        python_trails_refresh(trails);
    if (!python_frames_begin(&frames))
        return false;
    tell_gate(frames.peek.python);
    python_watch_name(&frames);
    const struct python_trail *trail = trails ? python_trails_find(trails, &frames) : NULL;
    if (!trail)
        return true;
    make_latest(trails, trail, &frames, *caller = trail->caller);
    return false;
}

INLINE struct python_caller look_up(struct python_trails *trails)
{
    struct python_caller caller = {0};
    return needs_walk(trails, &caller) ? walk(trails) : caller;
}

struct python_caller python_caller_look_up(void)
{
    if (UNLIKELY(python_latest.in_use))
        return look_up(NULL);
    python_latest.in_use = true;
    SIGNAL_FENCE();
    python_latest.trail = NULL;
    struct lane *lane = lane_locals.own;
    struct python_caller caller = look_up(LIKELY(lane) ? lane->python_trails : NULL);
    if (caller.site && lane && UNLIKELY(!lane->python_trails) && lane->thread && !lane->borrowed)
        arena_once(&lane->python_trails, sizeof *lane->python_trails);
    SIGNAL_FENCE();
    python_latest.in_use = false;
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
