#include "cli/cmd/run/environment.h"

#include <errno.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "cli/term/message.h"

void environment_set(const char *name, const char *format, ...)
{
    char *value;
    va_list arguments;
    va_start(arguments, format);
    int size = vasprintf(&value, format, arguments);
    va_end(arguments);
    if (size < 0 || setenv(name, value, 1)) {
        message("cannot set %s: %s", name, strerror(errno));
        exit(EXIT_CANNOT_START);
    }
    free(value);
}

static void prepend(const char *name, const char *value)
{
    const char *rest = getenv(name);
    if (rest && *rest)
        environment_set(name, "%s:%s", value, rest);
    else
        environment_set(name, "%s", value);
}

static char *tools; /* each after a colon */

void environment_add_tool(const char *path)
{
    char *earlier = tools;
    if (asprintf(&tools, "%s:%s", earlier ?: "", path) < 0) {
        message("out of memory");
        exit(EXIT_CANNOT_START);
    }
    free(earlier);
}

void environment_preload(const char *library, struct target *target)
{
    target_examine(target, library);
    if (target->foreign)
        return;
    if (tools)
        prepend("LD_PRELOAD", tools + 1);
    prepend("LD_PRELOAD", library);
    if (!getenv("NVTX_INJECTION64_PATH"))
        environment_set("NVTX_INJECTION64_PATH", "%s", library);
}
