#include "preload/annotate/misuse.h"

#include "preload/profile/gap.h"
#include "preload/profile/log.h"
#include "preload/runtime/runtime.h"
#include "preload/sys/side_stack.h"

static void note(const char *what, const struct name *name, const char *reason)
{
    TEXT_LOCAL(subject, 192);
    text_add(&subject, what);
    if (name && name->role == NAME_TASK)
        text_format(&subject, "(%.64s/%.64s)", name->kind->text, name->text);
    else if (name)
        text_format(&subject, "(%.128s)", name->text);
    bool again = gap_note(GAP_MISUSE, subject.bytes, reason) > 1;
    log_line(again ? LOG_UNRECORDED : LOG_PROBLEMS, "%s misused: %s", subject.bytes, reason);
}

void misuse_note(const char *what, const struct name *name, const char *reason)
{
    if (runtime_ready())
        ON_SIDE_STACK(note, what, name, reason);
}
