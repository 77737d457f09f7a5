#include "preload/python/thread_name.h"

enum { WATCHES_BETWEEN_READINGS = 256 };

THREAD_LOCAL struct python_name_watch python_name_watch;

/* A thread's outermost frame is that of Thread._bootstrap(self). 0 if it was started otherwise. */
static uintptr_t thread_object(struct python_frames *frames)
{
    const struct python_layout *layout = &frames->peek.python->layout;
    struct python_frames outermost = *frames;
    while (python_frames_step(frames))
        if (!python_frames_at_marker(frames))
            outermost = *frames;
    if (python_frames_is_hidden(&outermost) ||
        python_owner(frames->peek, python_frames_code(&outermost)) != PYTHON_IN_LIBRARY)
        return 0;
    uintptr_t name = peek_pointer(frames->peek, python_frames_code(&outermost) + layout->code_name);
    if (!peek_string_is(frames->peek, name, "Thread._bootstrap") &&
        !peek_string_is(frames->peek, name, "_bootstrap"))
        return 0;
    return peek_untagged(peek_pointer(frames->peek, outermost.frame + layout->frame_locals));
}

void python_name_thread(struct python_frames frames)
{
    const struct lane *lane = lane_locals.own;
    if (!lane || !lane->thread || lane->borrowed)
        return;
    uintptr_t object = thread_object(&frames);
    struct python_attribute found = {0};
    if (object)
        found = python_attribute_find(frames.peek, object, "_name");
    uintptr_t string = python_attribute_value(&found);
    python_name_watch = (struct python_name_watch){lane->thread, found, WATCHES_BETWEEN_READINGS};
    profile_ref name = string ? python_text(frames.peek, string) : 0;
    /* Pairs with a reader's acquire of the name: the text is whole. */
    if (name)
        __atomic_store_n(&lane->thread->given_name, name, __ATOMIC_RELEASE);
}
