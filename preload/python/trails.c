#include "preload/python/trails.h"

#include <string.h>

/* Enough for about 200 frames of the library's. A longer trail is not kept. */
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

/* Two lines often take turns to call one function of the library's, and so share a slot. */
bool python_trails_find(struct python_trails *trails, const struct python_frames *frames)
{
    const struct python_trail *trail =
        trails->age == frames->peek.age ? *slot_of(trails, frames) : NULL;
    for (int left = 2; trail && left; left--, trail = trail->older) {
        if (python_trail_holds(trail, frames->state)) {
            trails->latest = trail;
            return true;
        }
    }
    return false;
}

/* These are the words that python_frames_begin() reads. */
static void note_beginning(struct python_notes *notes, const struct python_frames *frames)
{
    const struct python_interpreter *python = frames->peek.python;
    const struct python_layout *layout = &python->layout;
    uintptr_t holder = frames->state;
    python_note(notes, (uintptr_t)&python->state_key->is_made);
    if (peek_holds(frames->peek, python->runtime + layout->runtime_finalizing, sizeof holder))
        python_note(notes, python->runtime + layout->runtime_finalizing);
    if (layout->frame_is_in_cframe) {
        python_note(notes, holder + layout->state_cframe);
        holder = peek_word(holder + layout->state_cframe);
    }
    python_note(notes, holder + layout->current_frame);
    if (layout->frame_stack_top)
        python_note(notes, frames->frame + layout->frame_stack_top);
}

struct python_notes python_trails_open(struct python_trails *trails,
                                       const struct python_frames *frames)
{
    size_t most_bytes = sizeof(struct python_trail) + MOST_WORDS * sizeof(struct trail_word);
    trails->latest = NULL;
    trails->key = frames->peek.python->state_key->key;
    if (trails->age != frames->peek.age || trails->used_bytes + most_bytes > sizeof trails->room) {
        memset(trails->slots, 0, sizeof trails->slots);
        trails->used_bytes = 0;
        trails->age = frames->peek.age;
    }
    struct python_notes notes = {newest(trails)->words, newest(trails)->words + MOST_WORDS};
    note_beginning(&notes, frames);
    return notes;
}

void python_trails_keep(struct python_trails *trails, const struct python_frames *frames,
                        struct python_notes notes, profile_ref site, profile_ref via)
{
    if (notes.next == notes.end)
        return;
    const struct python_trail **slot = slot_of(trails, frames);
    struct python_trail *trail = newest(trails);
    *trail = (struct python_trail){frames->state, site, via, *slot};
    *notes.next++ = (struct trail_word){&trail->state, 0};
    trails->used_bytes = (uint32_t)((char *)notes.next - trails->room);
    trails->latest = *slot = trail;
}

static void note_items(struct python_notes *notes, uintptr_t object, struct peek_items items)
{
    if (!items.bytes)
        return;
    python_note(notes, object + PYTHON_OBJECT_SIZE);
    for (size_t at = 0; at < items.count * items.width; at += sizeof(uintptr_t))
        python_note(notes, (uintptr_t)items.bytes + at);
}

static void note_string(struct python_notes *notes, struct peek peek, uintptr_t string)
{
    struct peek_items items = peek_string(peek, string);
    /* The characters of any other kind may lie in a block of their own. */
    if (items.bytes && (uintptr_t)items.bytes != string + peek.python->layout.ascii_data) {
        python_note(notes, string + PYTHON_STRING_STATE);
        python_note(notes, string + peek.python->layout.wide_data);
    }
    note_items(notes, string, items);
}

static void note_lines(struct python_notes *notes, struct peek peek, uintptr_t code)
{
    uintptr_t lines = peek_word(code + peek.python->layout.code_lines);
    struct peek_items items = python_code_telling_lines(peek, code);
    if (items.bytes)
        python_note(notes, lines + PYTHON_BYTES_HASH);
    note_items(notes, lines, items);
}

void python_note_file(struct python_notes *notes, struct peek peek, uintptr_t code)
{
    const struct python_layout *layout = &peek.python->layout;
    python_note(notes, code + layout->code_file);
    if (!python_code_is_module(peek, code))
        return;
    if (python_code_serial(peek, code))
        python_note(notes, code + layout->code_version);
    else
        note_string(notes, peek, peek_word(code + layout->code_file));
}

void python_note_code(struct python_notes *notes, struct peek peek, uintptr_t code, bool is_users)
{
    const struct python_layout *layout = &peek.python->layout;
    python_note(notes, code + layout->code_file);
    python_note(notes, code + layout->code_name);
    python_note(notes, code + layout->code_lines);
    python_note(notes, code + layout->code_first_line);
    if (python_code_serial(peek, code)) {
        python_note(notes, code + layout->code_version);
    } else if (is_users || python_code_is_module(peek, code)) {
        note_string(notes, peek, peek_word(code + layout->code_file));
        note_string(notes, peek, peek_word(code + layout->code_name));
        note_lines(notes, peek, code);
    }
}
