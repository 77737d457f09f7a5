#include "cli/term/colour.h"

#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include "common/base/quantity.h"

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

size_t colour_terminal_width(int fd)
{
    uint64_t cells;
    if (quantity_count(getenv("COLUMNS") ?: "", &cells) && cells && cells <= UINT16_MAX)
        return cells;
    struct winsize size;
    return ioctl(fd, TIOCGWINSZ, &size) ? 0 : size.ws_col;
}
