#include "preload/profile/log.h"

#include <fcntl.h>
#include <string.h>

#include "common/base/kernel.h"
#include "preload/profile/run_settings.h"
#include "preload/profile/stderr.h"
#include "preload/sys/file.h"
#include "preload/sys/side_stack.h"

enum { LOG_TO_STDERR = -4096 };

THREAD_LOCAL uint32_t log_thread_index;

/* The file is opened for each line, since the program owns every descriptor number. Returns a
 * descriptor, -errno or LOG_TO_STDERR. */
static long log_open(void)
{
    const char *path = run_outlets.log;
    if (!*path)
        return LOG_TO_STDERR;
    return KERNEL(openat, AT_FDCWD, path,
                  O_WRONLY | O_CREAT | O_APPEND | O_CLOEXEC | O_NOCTTY | O_NONBLOCK, 0600);
}

static void emit(const struct text *line)
{
    long file = log_open();
    int descriptor = file == LOG_TO_STDERR ? stderr_find() : (int)file;
    if (descriptor >= 0)
        file_write(descriptor, line->bytes, line->size);
    if (file >= 0)
        KERNEL(close, file);
}

static void write_line(const char *format, va_list *arguments)
{
    TEXT_LOCAL(message, LOG_LINE_BYTES);
    text_vformat(&message, format, *arguments);

    TEXT_LOCAL(line, LOG_LINE_BYTES + 64);
    line.capacity--;
    text_format(&line, "cprof[%ld:%u] ", KERNEL(getpid), log_thread_index);
    text_escaped(&line, message.bytes, message.size);
    line.capacity++;
    text_add(&line, "\n");
    emit(&line);
}

void log_line(enum log_level level, const char *format, ...)
{
    if (run_settings.verbose < (int)level)
        return;
    va_list arguments;
    va_start(arguments, format);
    ON_SIDE_STACK(write_line, format, &arguments);
    va_end(arguments);
}
