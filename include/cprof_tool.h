/* cprof for other tools: the names of what it records, and the events themselves.
 *
 * Link with `pkg-config --libs cprof-tool`, or leave these symbols undefined in a shared object
 * that is preloaded beside libcprof-preload.so. Any thread may call any function. */
#ifndef CPROF_TOOL_H
#define CPROF_TOOL_H

#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

typedef enum cprof_status {
    CPROF_OK,
    CPROF_BAD_KIND,
    CPROF_BAD_OPERATION,
    CPROF_BAD_SUBSCRIPTION,
    CPROF_BAD_ARGUMENT,
    CPROF_NO_ROOM,     /* out of memory, or past a limit below */
    CPROF_IN_CALLBACK, /* not allowed from inside a subscriber */
    CPROF_UNTRACED     /* this process is not being recorded */
} cprof_status;

enum { CPROF_MAX_SUBSCRIPTIONS = 16, CPROF_MAX_BUFFER_EVENTS = 1 << 20 };

/* A kind is a catalog group ("@file"), a library ("libz.so.1"), a domain, or one of "scope",
 * "sample", "frame", "nvtx" and "roctx". An operation is a function or an annotation of one kind.
 * Ids and names last as long as the program, and 0 is never an id. */
typedef uint32_t cprof_kind;
typedef uint32_t cprof_operation;
typedef uint32_t cprof_subscription;

typedef enum cprof_phase { CPROF_ENTER, CPROF_EXIT } cprof_phase;

typedef struct cprof_event {
    cprof_kind kind;
    cprof_operation operation;
    uint32_t phase; /* cprof_phase */
    int32_t tid;
    const void *site; /* the address that the call returns to */
    /* The rest is set on exit. Times count from the start of the run, and are 0 if not taken. */
    uint64_t start_ns, end_ns;
    uint64_t bytes;
    int32_t error; /* an errno, -1 for a failure that has none, or 0 */
    uint32_t reserved;
} cprof_event;

/* A visitor ends the iteration by returning other than 0. */
typedef int cprof_kind_visitor(cprof_kind kind, void *data);
typedef int cprof_operation_visitor(cprof_operation operation, void *data);

/* A callback's own calls are guarded: they work, and are neither recorded nor shown to it. */
typedef void cprof_callback(const cprof_event *event, void *data);
typedef void cprof_batch_callback(const cprof_event *events, size_t count, void *data);

const char *cprof_status_text(cprof_status status);

/* These visit what is known so far. */
cprof_status cprof_iterate_kinds(cprof_kind_visitor *visit, void *data);
cprof_status cprof_iterate_operations(cprof_kind kind, cprof_operation_visitor *visit, void *data);

cprof_status cprof_kind_name(cprof_kind kind, const char **name);
cprof_status cprof_operation_name(cprof_operation operation, const char **name);
cprof_status cprof_operation_kind(cprof_operation operation, cprof_kind *kind);

/* Also gives an id to a domain or library that has yet to appear. */
cprof_status cprof_kind_id(const char *name, cprof_kind *kind);

/* Calls `callback` on entry to and exit from each recorded call of these kinds, on the thread that
 * makes it. With no kinds, of every kind. */
cprof_status cprof_subscribe(const cprof_kind *kinds, size_t kind_count, cprof_callback *callback,
                             void *data, cprof_subscription *subscription);

/* Collects the exit events in a buffer of `capacity` events for each thread. `callback` gets them
 * when a buffer is full, on a flush, and when the process exits. */
cprof_status cprof_subscribe_buffer(const cprof_kind *kinds, size_t kind_count, size_t capacity,
                                    cprof_batch_callback *callback, void *data,
                                    cprof_subscription *subscription);

/* Delivers what every thread has buffered, on the calling thread. */
cprof_status cprof_flush(cprof_subscription subscription);

/* Flushes. On return the callback is not running, and will not run again. */
cprof_status cprof_unsubscribe(cprof_subscription subscription);

#ifdef __cplusplus
}
#endif

#endif
