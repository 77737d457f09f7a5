#include "preload/python/trails.h"

#include <string.h>

/* Enough for about 250 frames of the library's. A longer trail is not kept. */
enum { MOST_WORDS = 512 };

static struct python_trail *newest(struct python_trails *trails)
{
    return (struct python_trail *)(trails->room + trails->used_bytes);
}

static const struct python_trail **slot_of(struct python_trails *trails,
                                           const struct python_frames *frames)
{
    uintptr_t instruction =
        peek_word(frames->frame + frames->peek.python->layout.frame_instruction);
    uint64_t hash = known_mix(0, frames->frame + instruction);
    return &trails->slots[hash >> (64 - PYTHON_TRAIL_SLOT_BITS)];
}

static void drop_all(struct python_trails *trails)
{
    if (trails->used_bytes)
        memset(trails->slots, 0, sizeof trails->slots);
    trails->used_bytes = 0;
}

void python_trails_refresh(struct python_trails *trails)
{
    uint32_t stamp = python_trails_stamp();
    if (trails->stamp != stamp)
        drop_all(trails);
    trails->stamp = stamp;
}

/* Two lines often take turns to call one function of the library's, and so share a slot. */
const struct python_trail *python_trails_find(struct python_trails *trails,
                                              const struct python_frames *frames)
{
    const struct python_trail *trail = *slot_of(trails, frames);
    for (int left = 2; trail && left; left--, trail = trail->older)
        if (trail->state == frames->state && python_trail_holds(trail))
            return trail;
    return NULL;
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
    uintptr_t destructor = python_destructor_slot(python);
    if (peek_holds(frames->peek, destructor, sizeof destructor))
        *notes->next++ = (struct trail_word){(uintptr_t *)destructor, (uintptr_t)python_life_end};
}

struct python_notes python_trails_open(struct python_trails *trails,
                                       const struct python_frames *frames)
{
    size_t most_bytes = sizeof(struct python_trail) + MOST_WORDS * sizeof(struct trail_word);
    if (trails->used_bytes + most_bytes > sizeof trails->room)
        drop_all(trails);
    struct python_notes notes = {newest(trails)->words, newest(trails)->words + MOST_WORDS};
    note_beginning(&notes, frames);
    return notes;
}

const struct python_trail *python_trails_keep(struct python_trails *trails,
                                              const struct python_frames *frames,
                                              struct python_notes notes,
                                              struct python_caller caller)
{
    if (notes.next == notes.end)
        return NULL;
    const struct python_trail **slot = slot_of(trails, frames);
    struct python_trail *trail = newest(trails);
    *trail = (struct python_trail){frames->state, caller, *slot};
    *notes.next++ = (struct trail_word){&trail->state, 0};
    trails->used_bytes = (uint32_t)((char *)notes.next - trails->room);
    return *slot = trail;
}
