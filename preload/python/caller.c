#include "preload/python/caller.h"

#include "preload/profile/gate.h"
#include "preload/profile/intern.h"
#include "preload/python/native.h"
#include "preload/sys/arena.h"

THREAD_LOCAL struct python_latest python_latest;

struct search {
    struct python_frames frames;
    struct python_notes notes;
    struct python_trails *trails; /* NULL if the thread has none that it can use now */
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

/* An import has the same few functions many times, and `passed` is nearer than what is known. */
INLINE bool is_library(struct search *search, uintptr_t code)
{
    struct python_trails *trails = search->trails;
    size_t slot = known_mix(0, code) >> (64 - PYTHON_PASSED_BITS);
    if (LIKELY(trails && trails->passed[slot] == code))
        return true;
    if (python_owner(search->frames.peek, code) != PYTHON_IN_LIBRARY)
        return false;
    if (trails)
        trails->passed[slot] = code;
    return true;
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
        if (is_library(search, code))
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

/* A forked child's gate has been wiped. */
static void tell_gate(const struct python_interpreter *python)
{
    if (gate.interpreter_start == python->start)
        return;
    gate.interpreter_start = python->start;
    gate.interpreter_bytes = python->bytes;
}

INLINE void make_latest(const struct python_trail *trail)
{
    lane_locals.python_trail = trail;
    python_latest.caller = trail->caller;
}

/* Makes its trail the latest, if it can be kept. */
static NOINLINE struct python_caller walk(const struct python_frames *first,
                                          struct python_trails *trails, uint16_t *slot)
{
    struct search search = {
        *first, trails ? python_trails_open(trails, first) : (struct python_notes){0}, trails};
    struct python_caller caller = find_caller(&search, first);
    const struct python_trail *trail =
        trails ? python_trails_keep(trails, search.notes, caller, slot) : NULL;
    if (trail)
        make_latest(trail);
    return caller;
}

INLINE bool begin(struct python_frames *frames)
{
    if (!python_frames_begin(frames))
        return false;
    tell_gate(frames->peek.python);
    python_watch_name(frames);
    return true;
}

struct python_caller python_caller_walk(void)
{
    struct python_frames frames;
    return begin(&frames) ? walk(&frames, NULL, NULL) : (struct python_caller){0};
}

static struct python_trails *own_trails(void)
{
    struct lane *lane = lane_locals.own;
    if (!lane || !lane->thread || lane->borrowed)
        return NULL;
    return lane->python_trails ?: arena_once(&lane->python_trails, sizeof *lane->python_trails);
}

/* Without a `slot`, the trails are out of date. */
static NOINLINE struct python_caller add_trail(uint16_t *slot)
{
    struct python_latest *latest = &python_latest;
    if (!slot) {
        lane_locals.python_trail = NULL;
        latest->stamp = python_trails_stamp();
    }
    struct python_frames frames;
    if (!begin(&frames))
        return (struct python_caller){0};
    struct python_trails *trails = own_trails();
    /* To begin may have ended an era. The stamp then stays old, and the new trail goes unused. */
    if (trails &&
        (!slot || latest->stamp != python_trails_stamp() || !python_trails_have_room(trails))) {
        slot = NULL;
        lane_locals.python_trail = NULL;
        python_trails_drop(trails);
        latest->state = frames.state;
        latest->key = frames.peek.python->state_key->key;
    }
    return walk(&frames, trails, slot);
}

struct python_caller python_caller_look_up(const struct python_trail *last,
                                           const struct trail_word *changed)
{
    struct python_trails *trails = last ? lane_locals.own->python_trails : NULL;
    uint16_t *slot = NULL;
    const struct python_trail *trail =
        trails ? python_trails_find(trails, last, changed, &slot) : NULL;
    struct python_caller caller = trail ? trail->caller : add_trail(slot);
    if (trail)
        make_latest(trail);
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
