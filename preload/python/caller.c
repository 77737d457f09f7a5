#include "preload/python/caller.h"

#include "preload/profile/intern.h"
#include "preload/profile/run_settings.h"
#include "preload/python/native.h"
#include "preload/python/thread_name.h"

/* Steps past the frames that have one of two files. Returns false at the end of the stack. *last is
 * the outermost frame that was passed, if any was. */
INLINE bool pass_files(struct python_frames *frames, const uintptr_t files[2], uintptr_t *last)
{
    const size_t file_offset = frames->peek.python->layout.code_file;
    while (python_frames_step(frames)) {
        uintptr_t file = peek_pointer(frames->peek, python_frames_code(frames) + file_offset);
        if (file != files[0] && file != files[1])
            return true;
        *last = frames->frame;
    }
    return false;
}

static NOINLINE profile_ref site_of_passed(struct peek peek, uintptr_t frame)
{
    return (profile_ref)python_frames_place(&(struct python_frames){peek, .frame = frame});
}

/* An import has a dozen frames of the library's from two files, and only the outermost needs a
 * name. CPROF_THROUGH can name single functions, so then a file says nothing. */
struct python_caller python_caller(void)
{
    struct python_frames frames;
    if (!python_frames_begin(&frames))
        return (struct python_caller){0};
    python_watch_name(&frames);
    profile_ref innermost = 0, via = 0;
    uintptr_t library_files[2] = {UINTPTR_MAX, UINTPTR_MAX}, passed = 0;
    do {
        python_place place = python_frames_place(&frames);
        if (place & PYTHON_IN_USERS)
            return (struct python_caller){
                (profile_ref)place, (passed ? site_of_passed(frames.peek, passed) : 0) ?: via};
        if (!place)
            continue;
        via = (profile_ref)place;
        innermost = innermost ?: via;
        passed = 0;
        library_files[1] = library_files[0];
        if (!*run_settings.through)
            library_files[0] =
                peek_word(python_frames_code(&frames) + frames.peek.python->layout.code_file);
    } while (pass_files(&frames, library_files, &passed));
    return (struct python_caller){innermost, 0};
}

profile_ref python_caller_site(struct python_caller caller, profile_ref native, uintptr_t code)
{
    if (!caller.via && python_native(python_running, code) == NATIVE_EXTENSION)
        caller.via = native;
    if (!caller.via)
        return caller.site;
    const profile_ref stack[] = {2, caller.via, caller.site}; /* a profile_stack */
    struct profile_site key = *(const struct profile_site *)mapping_at(caller.site);
    key.via = intern_object(INTERN_STACK, stack, sizeof stack, sizeof stack, STORE_DETAIL);
    return intern_object(INTERN_SITE, &key, sizeof key, sizeof key, STORE_DETAIL);
}
