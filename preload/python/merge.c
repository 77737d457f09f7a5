/* One entry into the interpreter's loop runs one Python frame up to 3.10, and several since. From
 * 3.10 each entry leaves a record on the machine stack, whose address tells its machine frame. 3.9
 * has none, so there the loop's machine frames are counted. */
#include "preload/python/merge.h"

#include "preload/profile/site.h"
#include "preload/python/native.h"
#include "preload/python/thread_name.h"

static void add(struct python_merge *merge, uintptr_t code)
{
    if (merge->depth < merge->room)
        merge->codes[merge->depth++] = code;
}

static uintptr_t find_anchor(const struct python_merge *merge)
{
    struct python_frames frames = merge->frames;
    if (!frames.peek.python->layout.frame_owner)
        return merge->cframe;
    for (bool more = merge->has_frames; more; more = python_frames_step(&frames))
        if (python_frames_at_marker(&frames))
            return frames.frame;
    return 0;
}

/* Whether the frame is the outermost that its entry into the loop runs. */
static bool is_entry(const struct python_frames *frames)
{
    const struct python_layout *layout = &frames->peek.python->layout;
    if (layout->frame_owner)
        return python_frames_at_marker(frames);
    return !layout->frame_is_entry || *(const uint8_t *)(frames->frame + layout->frame_is_entry);
}

/* Adds the Python frames of one entry into the loop. */
static void add_entry(struct python_merge *merge)
{
    struct python_frames *frames = &merge->frames;
    for (bool is_last = false; merge->has_frames && !is_last;) {
        profile_ref site = (profile_ref)python_frames_place(frames);
        if (site)
            add(merge, site_as_code(site));
        is_last = is_entry(frames);
        merge->has_frames = merge->depth < merge->room && python_frames_step(frames);
    }
    merge->kept = merge->depth;
    if (merge->cframe)
        merge->cframe =
            peek_pointer(frames->peek, merge->cframe + frames->peek.python->layout.cframe_previous);
    merge->anchor = find_anchor(merge);
}

bool python_merge_begin(struct python_merge *merge, uintptr_t *codes, size_t room)
{
    *merge = (struct python_merge){.room = room, .has_frames = true};
    merge->codes = codes;
    if (!python_frames_begin(&merge->frames))
        return false;
    struct peek peek = merge->frames.peek;
    if (peek.python->layout.state_cframe)
        merge->cframe = peek_pointer(peek, merge->frames.state + peek.python->layout.state_cframe);
    merge->anchor = find_anchor(merge);
    return true;
}

bool python_merge_begin_sample(struct python_merge *merge, uintptr_t *codes, size_t room)
{
    peek_doubt();
    if (!python_merge_begin(merge, codes, room))
        return false;
    python_watch_name(&merge->frames);
    return true;
}

/* The compiler moves the loop's rare paths out of its symbol. They are known by who called them. */
static bool is_in_loop(struct python_interpreter *python, uintptr_t code, uintptr_t caller)
{
    uint64_t hash = known_mix(known_mix(python->loop_start, caller), 0);
    return known_recall(python, hash) ||
           (code - python->loop_start < python->loop_bytes && known_remember(python, hash, true));
}

/* Whether the frame before this one was the one that runs the next Python frames. */
static bool has_passed_entry(const struct python_merge *merge, uintptr_t code, uintptr_t stack)
{
    struct python_interpreter *python = merge->frames.peek.python;
    if (!merge->last_stack)
        return false;
    if (!python->layout.state_cframe && !python->layout.frame_owner)
        return is_in_loop(python, merge->last_code, code);
    return merge->anchor >= merge->last_stack && merge->anchor < stack;
}

bool python_merge_native(struct python_merge *merge, uintptr_t code, uintptr_t stack)
{
    if (merge->has_frames && has_passed_entry(merge, code, stack))
        add_entry(merge);
    merge->last_code = code;
    merge->last_stack = stack;
    enum python_native owner = python_native(merge->frames.peek.python, code);
    if (owner == NATIVE_INTERPRETER)
        merge->depth = merge->kept;
    else
        add(merge, code);
    if (owner == NATIVE_EXTENSION)
        merge->kept = merge->depth;
    return merge->kept < merge->room;
}

size_t python_merge_end(struct python_merge *merge)
{
    /* What is left of glibc's is the start of the thread. */
    if (!merge->has_frames)
        return merge->kept;
    while (merge->has_frames)
        add_entry(merge);
    return merge->depth;
}
