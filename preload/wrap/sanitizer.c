/* Lets programs built with gcc's AddressSanitizer start. */
#include "preload/sys/compiler.h"

/* That runtime ends the process unless it is the first library loaded, in case an earlier one takes
 * over malloc. Our wrappers forward every call to it, so the check can go. The runtime reads its
 * defaults from the first definition of this function; ASAN_OPTIONS still has the last word. */
EXPORT const char *__asan_default_options(void)
{
    return "verify_asan_link_order=0";
}
