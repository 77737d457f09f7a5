/* A stand-in until the unwinder exists. */
#include "preload/core/stacks.h"

__attribute__((weak)) profile_ref stacks_capture(struct lane *lane, uintptr_t position,
                                                 uintptr_t site)
{
    (void)lane, (void)position, (void)site;
    return 0;
}
