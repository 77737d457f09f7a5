/* The text is FILTERS:REPORTER:DEVICE:INODE: and then the log's and the table's path, each as
 * SIZE:BYTES. FILTERS is one digit. */
#include "common/store/outlets.h"

#include <fcntl.h>
#include <string.h>
#include <sys/stat.h>

#include "common/base/kernel.h"
#include "common/store/file.h"
#include "common/store/path.h"

static bool log_is_writable(const char *path, struct text *problem)
{
    long file = store_file_open_text(path, O_NONBLOCK);
    if (file >= 0)
        KERNEL(close, file);
    else
        text_format(problem, "%scannot write the log to %s: %s", problem->size ? "; " : "", path,
                    store_file_reason(file));
    return file >= 0;
}

static __attribute__((noinline)) void add_absolute(struct text *ticket, const char *path)
{
    TEXT_LOCAL(absolute, PATH_MAX);
    store_path_absolute(&absolute, path);
    text_format(ticket, "%lu:%s", (unsigned long)absolute.size, absolute.bytes);
}

static void add_path(struct text *ticket, const char *path)
{
    if (*path)
        add_absolute(ticket, path);
    else
        text_add(ticket, "0:");
}

static char digit_for(unsigned number)
{
    return (char)('0' + (number < 9 ? number : 9));
}

void outlets_set_safe_filters(char *ticket, unsigned safe_filters)
{
    if (*ticket >= '0' && *ticket <= '9')
        *ticket = digit_for(safe_filters);
}

void outlets_decide(struct text *ticket, const struct settings *settings, int32_t reporter_pid,
                    unsigned safe_filters, struct text *problem)
{
    struct stat status = {0};
    KERNEL(fstat, 2, &status);
    text_append(ticket, (char[]){digit_for(safe_filters), ':'}, 2);
    text_format(ticket, "%d:%lu:%lu:", reporter_pid, (unsigned long)status.st_dev,
                (unsigned long)status.st_ino);
    add_path(ticket,
             *settings->log && log_is_writable(settings->log, problem) ? settings->log : "");
    add_path(ticket, settings->report);
}

/* Each of these moves *at past what it has read, or makes it NULL. */
static uint64_t read_number(const char **at)
{
    uint64_t number = 0;
    for (; *at && **at >= '0' && **at <= '9'; ++*at)
        number = number * 10 + (uint64_t)(**at - '0');
    *at = *at && **at == ':' ? *at + 1 : NULL;
    return number;
}

static const char *read_path(const char **at, char *(*keep)(const char *bytes, size_t size))
{
    uint64_t size = read_number(at);
    const char *bytes = *at;
    *at = bytes && strnlen(bytes, size) == size ? bytes + size : NULL;
    return (*at && size ? keep(bytes, size) : NULL) ?: "";
}

const char *outlets_read(struct outlets *outlets, const char *ticket,
                         char *(*keep)(const char *bytes, size_t size))
{
    outlets->safe_filters = (unsigned)read_number(&ticket);
    outlets->reporter_pid = (int32_t)read_number(&ticket);
    outlets->stderr_device = read_number(&ticket);
    outlets->stderr_inode = read_number(&ticket);
    outlets->log = read_path(&ticket, keep);
    outlets->report = read_path(&ticket, keep);
    return ticket;
}
