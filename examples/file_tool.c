/* A tool that prints each failed file call as it happens, and at exit the bytes that each file
 * function moved.
 *
 *   cc -shared -fPIC file_tool.c -o file_tool.so $(pkg-config --cflags --libs cprof-tool)
 *   LD_PRELOAD="libcprof-preload.so ./file_tool.so" bash -c 'read a </etc/hosts; : </missing' */
#include <cprof_tool.h>
#include <inttypes.h>
#include <stdatomic.h>
#include <stdio.h>
#include <string.h>

enum { MAX_OPERATIONS = 1024, BUFFER_EVENTS = 256 };

static _Atomic uint64_t calls[MAX_OPERATIONS], bytes[MAX_OPERATIONS];
static cprof_kind files;
static cprof_subscription failures, totals;

static const char *name_of(cprof_operation operation)
{
    const char *name;
    return cprof_operation_name(operation, &name) == CPROF_OK ? name : "?";
}

/* What this calls is guarded, so none of it comes back here. */
static void print_failure(const cprof_event *event, void *unused)
{
    (void)unused;
    if (event->phase == CPROF_EXIT && event->error > 0)
        dprintf(2, "file_tool: %s failed: %s\n", name_of(event->operation), strerror(event->error));
}

static void add_up(const cprof_event *events, size_t count, void *unused)
{
    (void)unused;
    for (const cprof_event *event = events; event < events + count; event++)
        if (event->operation < MAX_OPERATIONS) {
            calls[event->operation]++;
            bytes[event->operation] += event->bytes;
        }
}

static int print_total(cprof_operation operation, void *unused)
{
    (void)unused;
    if (operation < MAX_OPERATIONS && bytes[operation])
        dprintf(2, "file_tool: %s: %" PRIu64 " calls, %" PRIu64 " bytes\n", name_of(operation),
                calls[operation], bytes[operation]);
    return 0;
}

__attribute__((constructor)) static void start(void)
{
    cprof_status status = cprof_kind_id("@file", &files);
    if (status == CPROF_OK)
        status = cprof_subscribe(&files, 1, print_failure, NULL, &failures);
    if (status == CPROF_OK)
        status = cprof_subscribe_buffer(&files, 1, BUFFER_EVENTS, add_up, NULL, &totals);
    if (status != CPROF_OK)
        dprintf(2, "file_tool: %s\n", cprof_status_text(status));
}

__attribute__((destructor)) static void stop(void)
{
    cprof_unsubscribe(failures);
    cprof_unsubscribe(totals);
    cprof_iterate_operations(files, print_total, NULL);
}
