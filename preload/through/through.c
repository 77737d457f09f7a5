#include "preload/through/through.h"

#include "preload/arch/arch.h"
#include "preload/profile/gate.h"
#include "preload/profile/intern.h"
#include "preload/profile/mapping.h"
#include "preload/profile/site.h"
#include "preload/python/caller.h"
#include "preload/sys/hash.h"
#include "preload/sys/side_stack.h"
#include "preload/through/ownership.h"
#include "preload/through/shortcut.h"
#include "preload/through/walk.h"

enum { MOST_STEPS = 128, MOST_OWN_STEPS = 32 };

/* Learns a step and its callers. */
static void learn_from(uintptr_t code, uintptr_t stack, uintptr_t frame)
{
    struct walk walk = {.code = code, .stack = stack, .frame = frame};
    for (int left = MOST_STEPS + MOST_OWN_STEPS; left; left--) {
        arrive(&walk, step_learn(walk.code));
        if (walk.kind > STEP_FRAMED || !advance(&walk))
            break;
    }
}

/* As a rule only the user's frame is new, which takes no unwind table and so no side stack. */
static void learn(const struct walk *walk)
{
    uintptr_t real = arch_real_site(walk->code);
    if (ownership_of(real) == OWNER_USER && site_is_named(real))
        step_learn(walk->code);
    else
        ON_SIDE_STACK(learn_from, walk->code, walk->stack, walk->frame);
}

/* Few calls need the frame pointer that they were made with, so a door need not keep it. This finds
 * it by leaving cprof's own frames, from those of the function that it is inlined into. */
INLINE struct walk leave_own_frames(uintptr_t position)
{
    /* A frame record starts with the caller's frame pointer. */
    struct walk walk = {.code = arch_code_address(__builtin_return_address(0)),
                        .stack = ARCH_CALL_POSITION(),
                        .frame = *(const uintptr_t *)__builtin_frame_address(0)};
    arrive(&walk, step_find(walk.code));
    for (int left = MOST_OWN_STEPS; left && walk.kind <= STEP_FRAMED; left--) {
        uintptr_t cfa = cfa_of(&walk);
        if (cfa == position) {
            restore_frame_pointer(&walk, cfa);
            walk.stack = cfa;
        }
        if (cfa >= position || !advance(&walk))
            break;
    }
    return walk;
}

/* 0 if it cannot be found. */
static NOINLINE uintptr_t frame_pointer_at(uintptr_t position)
{
    struct walk walk = leave_own_frames(position);
    if (UNLIKELY(walk.stack != position && walk.kind == STEP_UNKNOWN)) {
        ON_SIDE_STACK(learn_from, walk.code, walk.stack, walk.frame);
        walk = leave_own_frames(position);
    }
    return walk.stack == position ? walk.frame : 0;
}

/* Walks as far as it can, and gives the key for that. */
INLINE uint64_t walk_to_user(struct walk *walk)
{
    uint64_t sum = walk->step->first_salt;
    for (int left = MOST_STEPS; walk->kind <= STEP_FRAMED && advance(walk);) {
        sum += __atomic_load_n(&walk->step->salt, __ATOMIC_RELAXED);
        if (UNLIKELY(!--left))
            break;
    }
    if (walk->may_presume && walk->step == &step_presumed)
        sum += step_salt(walk->code);
    return sum | 1ULL << 63;
}

INLINE bool lacks_frame_pointer(const struct walk *walk)
{
    return walk->kind == STEP_FRAMED && !walk->frame;
}

static NOINLINE uint64_t walk_known(uintptr_t site, uintptr_t position, uintptr_t frame);

INLINE uint64_t find_known_natively(uintptr_t site, uintptr_t position, uintptr_t frame)
{
    return shortcut_key(site, position, frame) ?: walk_known(site, position, frame);
}

static NOINLINE uint64_t find_known_with_frame_pointer(uintptr_t site, uintptr_t position)
{
    uintptr_t frame = frame_pointer_at(position);
    return frame ? find_known_natively(site, position, frame) : 0;
}

static NOINLINE uint64_t walk_known(uintptr_t site, uintptr_t position, uintptr_t frame)
{
    struct walk walk = {.may_presume = true, .stack = position, .frame = frame};
    arrive(&walk, step_find(site));
    if (UNLIKELY(walk.kind == STEP_USER))
        return 0;
    uint64_t key = walk_to_user(&walk);
    /* A thread whose own code was all inlined into the library's has no frame of the user's. */
    if (LIKELY(walk.kind == STEP_USER || walk.kind == STEP_LAST))
        return UNLIKELY(shortcut_is_due()) ? shortcut_make(site, position, frame, key) : key;
    if (!frame && lacks_frame_pointer(&walk))
        return find_known_with_frame_pointer(site, position);
    return walk.kind == STEP_UNKNOWN ? 0 : key;
}

/* Where the interpreter itself makes a call for a line of Python, its own frames say nothing more,
 * and all its return addresses can share a record. Only the log and an observer ask which it was.
 */
INLINE bool needs_no_steps(struct python_caller caller, uintptr_t site)
{
    return caller.site && site - python_running->start < python_running->bytes &&
           !(gate_detours & (DETOUR_LOG | DETOUR_OBSERVER));
}

INLINE uint64_t line_salt(struct python_caller caller)
{
    return hash_word(0, (uint64_t)caller.via << 32 | caller.site);
}

INLINE uint64_t add_python_line(uint64_t key, struct python_caller caller)
{
    return key ? (key + (line_salt(caller) << STEP_SALT_SHIFT)) | 1ULL << 63 : 0;
}

/* In Python, one return address stands for many lines, so even the user's gets a key. */
static NOINLINE uint64_t find_known_beside_line(uintptr_t site, uintptr_t position, uintptr_t frame,
                                                struct python_caller caller)
{
    const struct step *step = step_find(site);
    return add_python_line(step && step_kind(step) == STEP_USER
                               ? step->first_salt
                               : find_known_natively(site, position, frame),
                           caller);
}

static NOINLINE uint64_t find_known_in_python(uintptr_t site, uintptr_t position, uintptr_t frame)
{
    struct python_caller caller = python_caller();
    return LIKELY(needs_no_steps(caller, site))
               ? line_salt(caller) | 1ULL << 63
               : find_known_beside_line(site, position, frame, caller);
}

uint64_t through_find_known(uintptr_t site, uintptr_t position, uintptr_t frame)
{
    return UNLIKELY(python_running) ? find_known_in_python(site, position, frame)
                                    : find_known_natively(site, position, frame);
}

struct through through_find(uintptr_t site, uintptr_t position)
{
    struct python_caller caller = python_running ? python_caller() : (struct python_caller){0};
    if (needs_no_steps(caller, site))
        return (struct through){.key = line_salt(caller) | 1ULL << 63};
    struct step *first = step_find(site) ?: &step_none;
    if (!python_running &&
        (step_kind(first) == STEP_USER ||
         (step_kind(first) == STEP_UNKNOWN && ownership_of(arch_real_site(site)) == OWNER_USER)))
        return (struct through){0};
    /* Learning may come to a frame that needs the frame pointer, and go on once that is found. */
    struct through found = {0};
    for (int tries = 0; tries < 4; tries++) {
        struct walk walk = {.code = site, .stack = position, .frame = found.frame};
        arrive(&walk, step_find(site));
        found.key = walk.step == &step_none ? 0 : walk_to_user(&walk);
        if (walk.kind == STEP_UNKNOWN)
            learn(&walk);
        else if (found.frame || !lacks_frame_pointer(&walk) ||
                 !(found.frame = frame_pointer_at(position)))
            break;
    }
    if (python_running)
        found.key = add_python_line(found.key, caller);
    return found;
}

/* A recursion would make a key, and so a record, for each path through it. From now on, its
 * frames count for nothing. */
static void add_to_chain(struct profile_stack *chain, struct step *step)
{
    for (uint32_t i = 1; i < chain->depth; i++) {
        if (chain->sites[i] == step->site) {
            if (__atomic_exchange_n(&step->salt, 0, __ATOMIC_RELAXED))
                shortcuts_forget();
            return;
        }
    }
    if (step->site)
        chain->sites[chain->depth++] = step->site;
}

/* Lists the library's frames, each once. Returns the step at which that ended, or NULL if they take
 * all of `room`. */
static NOINLINE const struct step *list_chain(struct profile_stack *chain, size_t room,
                                              uintptr_t site, uintptr_t position, uintptr_t frame)
{
    struct walk walk = {.stack = position, .frame = frame};
    arrive(&walk, step_find(site));
    chain->depth = chain->sites[0] = 0;
    for (int left = MOST_STEPS; walk.kind != STEP_USER; left--) {
        add_to_chain(chain, walk.step);
        if (chain->depth == room)
            return NULL;
        if (walk.kind > STEP_FRAMED || !left || !advance(&walk))
            break;
    }
    return walk.step;
}

/* The user's frame goes last in the chain, if the walk came that far. */
INLINE profile_ref name_chain(struct profile_stack *chain, const struct step *last, uintptr_t site)
{
    bool is_users = step_kind(last) == STEP_USER;
    profile_ref end = is_users ? last->site : chain->sites[0];
    struct python_caller caller = python_running ? python_caller() : (struct python_caller){0};
    if (caller.site)
        return python_caller_site(caller, end, is_users ? last->code : site);
    if (!end || !chain->depth)
        return end;
    if (is_users)
        chain->sites[chain->depth++] = end;
    size_t size = sizeof *chain + chain->depth * sizeof *chain->sites;
    profile_ref via = intern_object(INTERN_STACK, chain, size, size, STORE_DETAIL);
    struct profile_site key = *(const struct profile_site *)mapping_at(end);
    key.via = via;
    return intern_object(INTERN_SITE, &key, sizeof key, sizeof key, STORE_DETAIL);
}

static profile_ref site_of_long_chain(uintptr_t site, uintptr_t position, uintptr_t frame)
{
    enum { ROOM = MOST_STEPS + 2 };
    profile_ref words[1 + ROOM];
    struct profile_stack *chain = (struct profile_stack *)words;
    return name_chain(chain, list_chain(chain, ROOM, site, position, frame), site);
}

profile_ref through_site(uintptr_t site, uintptr_t position, const struct through *through)
{
    enum { ROOM = 7 };
    profile_ref words[1 + ROOM];
    struct profile_stack *chain = (struct profile_stack *)words;
    const struct step *last = list_chain(chain, ROOM, site, position, through->frame);
    return last ? name_chain(chain, last, site)
                : ON_SIDE_STACK(site_of_long_chain, site, position, through->frame);
}

uintptr_t through_return_address(uint64_t key_site)
{
    return site_is_key(key_site) ? step_code_of_salt(key_site) : key_site;
}

static void forget_unloaded(void *unused)
{
    (void)unused;
    ownership_modules_changed();
    steps_forget_unloaded();
    shortcuts_forget();
}

void through_modules_changed(void)
{
    ON_SIDE_STACK(forget_unloaded, NULL);
}
