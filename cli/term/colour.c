#include "cli/term/colour.h"

#include <stdlib.h>
#include <string.h>
#include <unistd.h>

bool colour_terminal(int fd)
{
    const char *terminal = getenv("TERM");
    return isatty(fd) && !(terminal && !strcmp(terminal, "dumb"));
}

bool colour_wanted(int fd)
{
    const char *refusal = getenv("NO_COLOR");
    return colour_terminal(fd) && !(refusal && *refusal);
}
