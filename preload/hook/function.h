/* Deciding what to do about one reference to a function. For use during a visit. */
#ifndef CPROF_PRELOAD_HOOK_FUNCTION_H
#define CPROF_PRELOAD_HOOK_FUNCTION_H

#include "common/format/function_rule.h"
#include "preload/hook/modules/module.h"
#include "preload/hook/modules/scope.h"
#include "preload/hook/thunk.h"

struct reference {
    struct module *caller;
    const char *name, *version;
    struct definition definition;
    void *address; /* NULL while the loader has not bound it */
};

enum function_verdict {
    FUNCTION_LEFT,
    FUNCTION_WRAPPED,  /* it went around a wrapper of ours, which is now its address */
    FUNCTION_RETURNED, /* not chosen, but a traced function's tail call to it must lose its stub */
    FUNCTION_CHOSEN,
};

/* Whether function_judge() could do anything with this name, wherever it is defined. `inner`
 * says that the reference is known to lead into the caller itself. */
bool function_may_matter(const struct module *caller, const char *name, bool inner);

/* Fills `model` for the last two verdicts. May change the reference's address and definition. */
enum function_verdict function_judge(struct reference *reference, struct hook *model);

/* The op of a function outside the catalog, or OP_NONE. */
uint32_t function_op(const char *name, const struct module *library, enum function_rule rule);

/* Names calls through the reference as untraced. */
void function_note_gap(const struct reference *reference, const char *why);

/* Claims a hook, or notes a gap and returns NULL. */
struct hook *function_hook(const struct reference *reference, const struct hook *model);

/* Keeps room in the profile for the names of the hooked functions. */
void function_keep_headroom(void);

#endif
