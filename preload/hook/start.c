#include "preload/hook/start.h"

#include "common/format/catalog.h"
#include "preload/budget/budget.h"
#include "preload/hook/bypass.h"
#include "preload/hook/hook.h"
#include "preload/hook/inside/inside.h"
#include "preload/hook/modules/scope.h"
#include "preload/hook/selection.h"
#include "preload/hook/slots.h"
#include "preload/hook/thunk.h"
#include "preload/hook/unmatched.h"
#include "preload/hook/visit.h"
#include "preload/profile/gap.h"
#include "preload/profile/process.h"
#include "preload/profile/run_settings.h"
#include "preload/runtime/ending.h"
#include "preload/runtime/runtime.h"
#include "preload/sys/attachment.h"
#include "preload/sys/glibc.h"

struct job {
    bool in_time;
    void (*work)(void *context);
    void *context;
};

static bool started;

/* The mode of the thread's dlopen, until its modules have been seen. A valid one is never 0. */
static THREAD_LOCAL int expected_mode;

static void run_job(void *context)
{
    const struct job *job = context;
    inside_apply_fresh(job->in_time);
    slots_hook_fresh(job->in_time);
    if (job->work)
        job->work(job->context);
}

bool start_is_done(void)
{
    /* Pairs with the release in start(). */
    return __atomic_load_n(&started, __ATOMIC_ACQUIRE);
}

void start_visit(void (*work)(void *context), void *context)
{
    modules_visit(expected_mode, run_job, &(struct job){.work = work, .context = context});
}

void start_catch_up(void)
{
    if (expected_mode && start_is_done())
        start_visit(NULL, NULL);
    expected_mode = 0;
}

void start_expect_modules(int mode)
{
    if (!glibc_is_present())
        return;
    modules_note_startup();
    start_catch_up();
    expected_mode = mode;
}

static void note_allocator(struct module *module, const char *symbol, const char *name,
                           const char *why)
{
    if (!scope_own(module, symbol, NULL).module ||
        !selection_includes(symbol, module->name, catalog_group_name(GROUP_MEMORY)))
        return;
    TEXT_LOCAL(subject, 320);
    text_format(&subject, "%s in %s", name, module->name);
    gap_note(GAP_UNTRACED_CALLS, subject.bytes, why);
}

/* No slot stands between a program and an allocator of its own. One that is preloaded ahead of the
 * wrappers cannot be hooked either: it may forward to them, and would be counted twice. */
static void check_allocators(void)
{
    note_allocator(modules, "malloc", "malloc", "the program has an allocator of its own");
    note_allocator(modules, "_Znwm", "operator new",
                   "the program defines its own; what that takes from malloc is counted");
    if (attachment.number)
        return;
    for (struct module *module = modules->next; module != module_self; module = module->next)
        note_allocator(module, "malloc", "malloc",
                       "it comes first; put cprof ahead of it in LD_PRELOAD");
}

/* Every Go program that loads libc exports this. */
static void check_for_go(void)
{
    if (!scope_own(modules, "crosscall2", NULL).module)
        return;
    process_self->exits_unseen = true;
    TEXT_LOCAL(subject, 320);
    text_format(&subject, "Go code in %s", modules->name);
    gap_note(GAP_UNTRACED_CALLS, subject.bytes, "it makes its system calls without libc");
}

/* A library without _init that no dlsym or dlopen followed was never seen. */
static void check_unseen_modules(void)
{
    if (!(selection.wide || attachment.number) || !expected_mode)
        return;
    const struct module *last = modules;
    for (const struct module *module = last->next; module; module = module->next)
        if (module_is_loaded(module))
            last = module;
    for (const struct link_map *map = last->map->l_next; map; map = map->l_next)
        gap_note(GAP_UNTRACED_CALLS, map->l_name, "nothing announced that it was loaded");
}

static void finish(void)
{
    unmatched_explain();
    check_unseen_modules();
}

static void start(void *in_time)
{
    if (run_settings.budget)
        budget_observe((struct budget_doors){bypass_uncounted, thunk_reconsider});
    selection_start();
    inside_start();
    inside_apply_fresh(in_time);
    slots_hook_fresh(in_time);
    check_allocators();
    check_for_go();
    unmatched_note();
    if (selection.wide || attachment.number)
        ending_at_process_end(finish);
    /* Pairs with the acquire in start_is_done(). */
    __atomic_store_n(&started, true, __ATOMIC_RELEASE);
}

static void start_once(bool in_time)
{
    if (start_is_done())
        return;
    modules_note_startup();
    modules_visit(attachment.number ? RTLD_GLOBAL : expected_mode, start,
                  in_time ? &started : NULL);
}

void hook_start(void)
{
    start_once(false);
}

/* The _init of every module calls this if it exists: after the modules of one dlopen, or of the
 * program, have all been relocated, and before their constructors. */
EXPORT void __gmon_start__(void);
EXPORT void __gmon_start__(void)
{
    if (!start_is_done()) {
        if (runtime_ready())
            start_once(true);
    } else if (modules_grew()) {
        modules_visit(expected_mode, run_job, &(struct job){.in_time = true});
        expected_mode = 0;
    }
}
