/* AMD uProf's profile controller. When the real library is loaded, it gets every call and the
 * program gets its handles, which stand for ours. */
#include "preload/annotate/adapters/forward.h"
#include "preload/annotate/lookup.h"
#include "preload/annotate/task.h"
#include "preload/record/pausing.h"
#include "preload/runtime/runtime.h"

static struct name_key alias_key(const void *const *handle)
{
    return (struct name_key){NAME_ALIAS, NULL, (const char *)handle, sizeof *handle, true};
}

static void *create(enum name_role role, const char *text, void *(*real)(const char *),
                    const char *caller)
{
    const struct name *name = lookup_text(role, NULL, text, caller);
    if (!real)
        return name_handle(name);
    void *handle = real(text);
    struct name *alias = handle ? name_intern(alias_key((const void **)&handle)) : NULL;
    /* Pairs with the acquire in resolve(). */
    if (alias)
        __atomic_store_n(&alias->link, name, __ATOMIC_RELEASE);
    return handle;
}

static struct name *resolve(enum name_role role, const void *handle, const char *caller)
{
    const struct name *alias = name_find(alias_key(&handle));
    const struct name *name = alias ? __atomic_load_n(&alias->link, __ATOMIC_ACQUIRE) : NULL;
    return lookup_handle(role, name ? name_handle(name) : handle, caller);
}

/* The real library cannot read a handle that was made before it was loaded. */
static bool is_ours(const void *domain)
{
    return name_of_handle(domain, NAME_KIND);
}

EXPORT void *amdDomainCreate(const char *name)
{
    return create(NAME_KIND, name, FORWARD(amdDomainCreate), "amdDomainCreate");
}

EXPORT void *amdStringHandleCreate(const char *name)
{
    return create(NAME_STRING, name, FORWARD(amdStringHandleCreate), "amdStringHandleCreate");
}

EXPORT void AMDTaskBegin(const char *function, const char *file, int line, const void *domain,
                         unsigned task_id, unsigned parent_id, const void *name)
{
    __typeof__(&AMDTaskBegin) real = FORWARD(AMDTaskBegin);
    if (real && !is_ours(domain))
        real(function, file, line, domain, task_id, parent_id, name);
    const struct name *kind = resolve(NAME_KIND, domain, "AMDTaskBegin");
    struct name *string = kind ? resolve(NAME_STRING, name, "AMDTaskBegin") : NULL;
    struct cprof_site_ source = {.file = file, .line = (uint32_t)line};
    struct origin origin = ORIGIN(file ? &source : NULL);
    task_push(kind, string ? name_op_quickly(NAME_TASK, kind, string) : NULL, origin.site,
              origin.position, origin.source);
}

EXPORT void AMDTaskEnd(const char *function, const char *file, int line, const void *domain)
{
    task_pop(resolve(NAME_KIND, domain, "AMDTaskEnd"), ARCH_CALL_POSITION(), "AMDTaskEnd");
    __typeof__(&AMDTaskEnd) real = FORWARD(AMDTaskEnd);
    if (real && !is_ours(domain))
        real(function, file, line, domain);
}

static bool control(bool (*real)(void), bool paused, bool strict)
{
    bool traced = runtime_ready();
    if (traced && paused)
        pausing_set(true, strict);
    bool done = real ? real() : traced;
    if (traced && !paused)
        pausing_set(false, strict);
    return done;
}

EXPORT bool amdProfilePauseImpl(void)
{
    return control(FORWARD(amdProfilePauseImpl), true, false);
}

EXPORT bool amdProfileResumeImpl(void)
{
    return control(FORWARD(amdProfileResumeImpl), false, false);
}

EXPORT bool amdProfileStrictPauseImpl(void)
{
    return control(FORWARD(amdProfileStrictPauseImpl), true, true);
}

EXPORT bool amdProfileStrictResumeImpl(void)
{
    return control(FORWARD(amdProfileStrictResumeImpl), false, true);
}
