/* Stand-ins until the table and the unwinder exist. */
#include "common/summary.h"
#include "preload/core/stacks.h"

__attribute__((weak)) void summary_print(const struct summary_request *request, struct text *out)
{
    text_format(out, "cprof: %s\n", request->path);
}

__attribute__((weak)) profile_ref stacks_capture(struct lane *lane, uintptr_t position,
                                                 uintptr_t site)
{
    (void)lane, (void)position, (void)site;
    return 0;
}
