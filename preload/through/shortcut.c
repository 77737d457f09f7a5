#include "preload/through/shortcut.h"

#include "preload/sys/arena.h"
#include "preload/through/walk.h"

/* A shortcut that is pushed out is never freed, so they are made ever more seldom. */
enum { FIRST_INTERVAL = 100, MADE_PER_DOUBLING = 128, MOST_DOUBLINGS = 20, MOST_WORDS = 48 };

const struct shortcut *shortcut_slots[1 << SHORTCUT_SLOT_BITS];
THREAD_LOCAL int32_t shortcut_walks_left = FIRST_INTERVAL;

static uint32_t made_count;

static void note(struct shortcut *shortcut, size_t room, size_t index, uintptr_t address)
{
    const uintptr_t *word = (const uintptr_t *)address;
    if (index < room)
        shortcut->words[index] = (struct trail_word){word, *word};
}

/* Walks from the shortcut's site, and fills in its frame and as many words as there is room for.
 * Returns how many there are, or 0 if the walk's end is not in reach. */
static size_t follow(struct shortcut *shortcut, size_t room, uintptr_t frame)
{
    struct walk walk = {.stack = shortcut->position, .frame = frame};
    uintptr_t frame_saved_at = 0;
    size_t count = 0;
    for (arrive(&walk, step_find(shortcut->site));
         walk.kind <= STEP_FRAMED && count < MOST_WORDS;) {
        const struct step *step = walk.step;
        if (walk.kind == STEP_FRAMED && frame_saved_at)
            note(shortcut, room, count++, frame_saved_at);
        else if (walk.kind == STEP_FRAMED)
            shortcut->frame = frame;
        if (!advance(&walk))
            return 0;
        note(shortcut, room, count++, walk.stack + (uintptr_t)step->code_offset);
        if (step->frame_offset)
            frame_saved_at = walk.stack + (uintptr_t)step->frame_offset;
    }
    return walk.kind == STEP_USER || walk.kind == STEP_LAST ? count : 0;
}

uint64_t shortcut_make(uintptr_t site, uintptr_t position, uintptr_t frame, uint64_t key)
{
    uint32_t made_before = __atomic_load_n(&made_count, __ATOMIC_RELAXED);
    uint32_t doublings = made_before / MADE_PER_DOUBLING;
    if (doublings > MOST_DOUBLINGS) {
        shortcut_walks_left = INT32_MAX;
        return key;
    }
    /* An interval that varies cannot keep step with a loop of the program's. */
    shortcut_walks_left = (FIRST_INTERVAL << doublings) + (int32_t)(made_before % 7);
    struct shortcut head = {site, position, 0, key};
    size_t count = follow(&head, 0, frame);
    struct shortcut *made =
        count ? arena_claim(sizeof head + (count + 1) * sizeof *head.words) : NULL;
    if (!made)
        return key;
    __atomic_fetch_add(&made_count, 1, __ATOMIC_RELAXED);
    *made = head;
    made->words[count] = (struct trail_word){&made->site, 0};
    /* Pairs with the acquire in shortcut_key(). */
    if (follow(made, count, frame) == count)
        __atomic_store_n(shortcut_slot(site, position), made, __ATOMIC_RELEASE);
    return key;
}

void shortcuts_forget(void)
{
    for (size_t i = 0; i < 1 << SHORTCUT_SLOT_BITS; i++)
        if (__atomic_load_n(&shortcut_slots[i], __ATOMIC_RELAXED))
            __atomic_store_n(&shortcut_slots[i], NULL, __ATOMIC_RELAXED);
}
