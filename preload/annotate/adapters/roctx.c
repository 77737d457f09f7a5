/* ROCTx. When the real library is loaded, it gets every call and its results are returned. */
#include "preload/annotate/adapters/forward.h"
#include "preload/annotate/lookup.h"
#include "preload/annotate/span.h"
#include "preload/annotate/task.h"

EXPORT void roctxMarkA(const char *message)
{
    void (*real)(const char *) = FORWARD(roctxMarkA);
    if (real)
        real(message);
    span_mark(lookup_text(NAME_MARK, lookup_builtin(KIND_ROCTX), message, "roctxMarkA"),
              ORIGIN(NULL));
}

EXPORT int roctxRangePushA(const char *message)
{
    int (*real)(const char *) = FORWARD(roctxRangePushA);
    int real_level = real ? real(message) : 0;
    const struct name *kind = lookup_builtin(KIND_ROCTX);
    struct origin origin = ORIGIN(NULL);
    int level = task_push(kind, lookup_text(NAME_SCOPE, kind, message, "roctxRangePushA"),
                          origin.site, origin.position, NULL);
    return real ? real_level : level;
}

EXPORT int roctxRangePop(void)
{
    int level = task_pop(lookup_builtin(KIND_ROCTX), ARCH_CALL_POSITION(), "roctxRangePop");
    int (*real)(void) = FORWARD(roctxRangePop);
    return real ? real() : level;
}

EXPORT uint64_t roctxRangeStartA(const char *message)
{
    uint64_t (*real)(const char *) = FORWARD(roctxRangeStartA);
    uint64_t id = real ? real(message) : span_new_id();
    if (annotator_set_get())
        span_start(real ? SPAN_ROCTX : SPAN_OURS, id,
                   lookup_text(NAME_SCOPE, lookup_builtin(KIND_ROCTX), message, "roctxRangeStartA"),
                   ORIGIN(NULL));
    return id;
}

EXPORT void roctxRangeStop(uint64_t id)
{
    void (*real)(uint64_t) = FORWARD(roctxRangeStop);
    span_stop(real ? SPAN_ROCTX : SPAN_OURS, id, ARCH_CALL_POSITION(), "roctxRangeStop");
    if (real)
        real(id);
}
