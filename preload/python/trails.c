#include "preload/python/trails.h"

#include <string.h>

/* Enough for about 250 frames of the library's. A longer trail is not kept. */
enum { MOST_WORDS = 512 };

enum { MOST_TRIES = 6 };

/* A trail's head takes the room of one word. */
_Static_assert(sizeof(struct python_trail) == sizeof(struct trail_word), "");

static struct python_trail *trail_at(struct python_trails *trails, size_t first_word)
{
    return (struct python_trail *)&trails->room[first_word - 1];
}

/* A loop takes its trails in one order. Otherwise, what a trail finds in place of its word leads to
 * the next one to try. So lines that call the same function of the library's are told apart,
 * however many they are, and no frame is walked. */
const struct python_trail *python_trails_find(struct python_trails *trails,
                                              const struct python_trail *last,
                                              const struct trail_word *changed, uint16_t **slot)
{
    const struct python_trail *trail = trail_at(trails, last->sequel);
    if (LIKELY(!python_trail_change(trail)))
        return trail;
    uint64_t hash = 0;
    for (int left = MOST_TRIES; left; left--) {
        hash = known_mix(hash, *changed->address + ((uintptr_t)changed->address << 16));
        *slot = &trails->slots[hash >> (64 - PYTHON_TRAIL_SLOT_BITS)];
        if (!**slot)
            break;
        trail = trail_at(trails, **slot);
        if (!(changed = python_trail_change(trail))) {
            trail_at(trails, (size_t)(last->words - trails->room))->sequel = **slot;
            return trail;
        }
    }
    return NULL;
}

void python_trails_drop(struct python_trails *trails)
{
    if (trails->used_words)
        memset(trails->slots, 0, sizeof trails->slots);
    memset(trails->passed, 0, sizeof trails->passed);
    trails->used_words = 0;
}

bool python_trails_have_room(const struct python_trails *trails)
{
    return trails->used_words + 1 + MOST_WORDS <= PYTHON_TRAIL_WORDS;
}

/* These are the words that python_frames_begin() reads. */
static void note_beginning(struct python_notes *notes, const struct python_frames *frames)
{
    const struct python_interpreter *python = frames->peek.python;
    const struct python_layout *layout = &python->layout;
    uintptr_t holder = frames->state;
    if (peek_holds(frames->peek, python->runtime + layout->runtime_finalizing, sizeof holder))
        python_note(notes, python->runtime + layout->runtime_finalizing);
    if (layout->frame_is_in_cframe) {
        python_note(notes, holder + layout->state_cframe);
        holder = peek_word(holder + layout->state_cframe);
    }
    python_note(notes, holder + layout->current_frame);
    if (layout->frame_stack_top)
        python_note(notes, frames->frame + layout->frame_stack_top);
    if (python_frames_seem_over(frames) && python_frames_tracing_flag(frames))
        python_note(notes, python_frames_tracing_flag(frames));
    uintptr_t destructor = python_destructor_slot(python);
    if (peek_holds(frames->peek, destructor, sizeof destructor))
        *notes->next++ = (struct trail_word){(uintptr_t *)destructor, (uintptr_t)python_life_end};
}

struct python_notes python_trails_open(struct python_trails *trails,
                                       const struct python_frames *frames)
{
    struct trail_word *first = &trails->room[trails->used_words + 1];
    struct python_notes notes = {first, first + MOST_WORDS};
    note_beginning(&notes, frames);
    return notes;
}

const struct python_trail *python_trails_keep(struct python_trails *trails,
                                              struct python_notes notes,
                                              struct python_caller caller, uint16_t *slot)
{
    if (notes.next == notes.end)
        return NULL;
    uint16_t first_word = (uint16_t)(trails->used_words + 1);
    struct python_trail *trail = trail_at(trails, first_word);
    *trail = (struct python_trail){first_word, caller};
    *notes.next++ = (struct trail_word){&trail->sequel, 0};
    trails->used_words = (uint32_t)(notes.next - trails->room);
    if (slot)
        *slot = first_word;
    return trail;
}
