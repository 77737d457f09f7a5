#include "cli/term/message.h"

#include <limits.h>
#include <stdio.h>
#include <string.h>

#include "cli/term/progress.h"
#include "common/base/text.h"

void message(const char *format, ...)
{
    char raw[2 * PATH_MAX];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(raw, sizeof raw, format, arguments);
    va_end(arguments);

    TEXT_LOCAL(line, 4 * sizeof raw + 16);
    text_add(&line, "cprof: ");
    text_escaped(&line, raw, strlen(raw));
    text_add(&line, "\n");
    progress_end();
    fputs(line.bytes, stderr);
}
