#include "preload/hook/loader.h"

#include <dlfcn.h>

#include "common/format/catalog.h"
#include "common/format/function_rule.h"
#include "preload/hook/address.h"
#include "preload/hook/hook.h"
#include "preload/hook/selection.h"
#include "preload/hook/start.h"
#include "preload/profile/gap.h"
#include "preload/sys/attachment.h"
#include "preload/thread/lane.h"
#include "preload/thread/open_guard.h"

enum { REAL_DLOPEN, REAL_DLMOPEN, REAL_DLSYM, REAL_DLVSYM, REAL_DLADDR, REAL_DLADDR1, REAL_COUNT };

struct lookup {
    void *handle;
    const void *site;
    struct reference reference;
    bool needs_confirming, may_be_global; /* see predict() */
    void *original, *replacement;
};

static THREAD_LOCAL void *answer;
static bool was_called;

bool hook_loader_was_called(void)
{
    return __atomic_load_n(&was_called, __ATOMIC_RELAXED);
}

static void *real(int which)
{
    static const char names[REAL_COUNT][8] = {"dlopen", "dlmopen", "dlsym",
                                              "dlvsym", "dladdr",  "dladdr1"};
    static void *functions[REAL_COUNT];
    /* Threads that race find the same function. */
    void *function = __atomic_load_n(&functions[which], __ATOMIC_RELAXED);
    if (!function) {
        function = elf_find_next(names[which], NULL);
        __atomic_store_n(&functions[which], function, __ATOMIC_RELAXED);
    }
    return function;
}

static void *ask_loader(void *handle, const char *name, const char *version)
{
    if (version)
        return ((__typeof__(dlvsym) *)real(REAL_DLVSYM))(handle, name, version);
    return ((__typeof__(dlsym) *)real(REAL_DLSYM))(handle, name);
}

static void *give_answer(void)
{
    return answer;
}

static void find_replacement(struct lookup *lookup)
{
    struct reference *reference = &lookup->reference;
    struct module *caller = reference->caller;
    struct hook model;
    reference->address = lookup->original;
    /* Whoever asks may hand the pointer to another module. */
    if (caller == reference->definition.module)
        reference->caller = module_self;
    enum function_verdict verdict = function_judge(reference, &model);
    reference->caller = caller;
    if (verdict == FUNCTION_WRAPPED)
        lookup->replacement = reference->address;
    else if (verdict == FUNCTION_CHOSEN)
        lookup->replacement = address_share(reference, &model);
    else
        lookup->replacement = address_shared_thunk(lookup->original, false);
}

static void examine_result(void *context)
{
    struct lookup *lookup = context;
    struct reference *reference = &lookup->reference;
    struct module *holder = module_at(lookup->original);
    reference->caller = module_at(lookup->site) ?: modules;
    reference->definition = scope_own(holder, reference->name, reference->version);
    struct definition other = {0};
    if (!reference->definition.module && holder != modules)
        other = scope_any(reference->name, reference->version);
    /* An IFUNC may choose code in the vDSO. */
    if (other.module && ELF64_ST_TYPE(other.symbol->st_info) == STT_GNU_IFUNC &&
        elf_address(&other.module->symbols, other.symbol) == lookup->original)
        reference->definition = other;
    if (reference->definition.module)
        find_replacement(lookup);
}

/* RTLD_DEFAULT and RTLD_NEXT depend on the caller, so the loader cannot be asked in its stead. It
 * can still tell what the global scope has, which `may_be_global` comes before the prediction, and
 * without which one that `needs_confirming` is out of the caller's reach. */
static void predict(void *context)
{
    struct lookup *lookup = context;
    struct reference *reference = &lookup->reference;
    struct definition *definition = &reference->definition;
    struct module *caller = reference->caller = module_at(lookup->site) ?: modules;
    if (lookup->handle == RTLD_NEXT) {
        *definition = scope_next(caller, reference->name, reference->version);
    } else {
        *definition = scope_default(caller, reference->name, reference->version);
        lookup->needs_confirming = !definition->module;
        lookup->may_be_global = !caller->deep || lookup->needs_confirming;
        if (lookup->needs_confirming)
            *definition = scope_any(reference->name, reference->version);
    }
    if (definition->module) {
        lookup->original = elf_address(&definition->module->symbols, definition->symbol);
        find_replacement(lookup);
    }
}

static bool predict_answer(struct lookup *lookup)
{
    const struct reference *reference = &lookup->reference;
    start_visit(predict, lookup);
    if (!lookup->replacement)
        return false;
    open_guard_raise();
    void *global = lookup->may_be_global
                       ? ask_loader(RTLD_DEFAULT, reference->name, reference->version)
                       : NULL;
    /* A look-up that succeeds leaves nothing for dlerror. */
    if (!global)
        ask_loader(RTLD_DEFAULT, "dlsym", NULL);
    open_guard_lower("calls during dlsym");
    answer = lookup->replacement;
    return global ? global == lookup->original : !lookup->needs_confirming;
}

/* Sets `answer`, or returns false if the loader is to give it. */
static bool look_up(struct lookup *lookup)
{
    const struct reference *reference = &lookup->reference;
    if (!start_is_done() || lane_locals.guard || !reference->name)
        return false;
    bool by_caller = lookup->handle == RTLD_DEFAULT || lookup->handle == RTLD_NEXT;
    /* An allocator or an IFUNC may use the other two in the middle of a dlopen. */
    if (!by_caller)
        start_catch_up();
    /* The answer would outlast the attachment. */
    if (attachment.number)
        return false;
    /* An interposer that asks for the next malloc is behind the wrapper, or will reach it. */
    if (catalog_find(reference->name)
            ? lookup->handle == RTLD_NEXT || (by_caller && !selection.wide)
            : !selection.wide && function_default_rule(reference->name) == RULE_PLAIN)
        return false;
    if (by_caller)
        return predict_answer(lookup);
    lookup->original = ask_loader(lookup->handle, reference->name, reference->version);
    if (lookup->original)
        start_visit(examine_result, lookup);
    answer = lookup->replacement ?: lookup->original;
    return true;
}

const void *loader_route(intptr_t entry, uintptr_t site, const uintptr_t arguments[3])
{
    __atomic_store_n(&was_called, true, __ATOMIC_RELAXED);
    if (entry == ENTRY_DLOPEN) {
        start_expect_modules((int)arguments[1]);
        return real(REAL_DLOPEN);
    }
    if (entry == ENTRY_DLMOPEN) {
        if ((Lmid_t)arguments[0] == LM_ID_BASE)
            start_expect_modules((int)arguments[2]);
        else if (start_is_done() && arguments[1])
            gap_note(GAP_UNTRACED_CALLS, (const char *)arguments[1],
                     "dlmopen gave it a namespace of its own");
        return real(REAL_DLMOPEN);
    }
    struct lookup lookup = {
        .handle = (void *)arguments[0],
        .site = (const void *)site,
        .reference = {.name = (const char *)arguments[1],
                      .version = entry == ENTRY_DLVSYM ? (const char *)arguments[2] : NULL},
    };
    if (look_up(&lookup))
        return give_answer;
    return real(entry == ENTRY_DLVSYM ? REAL_DLVSYM : REAL_DLSYM);
}

/* A shared thunk is described as the function that it stands for. */
EXPORT int dladdr1(const void *address, Dl_info *info, void **extra, int flags)
{
    const struct hook *hook = thunk_hook_at(address);
    const void *target = hook ? hook->target : address;
    int found = flags ? ((__typeof__(dladdr1) *)real(REAL_DLADDR1))(target, info, extra, flags)
                      : ((__typeof__(dladdr) *)real(REAL_DLADDR))(target, info);
    if (found && info->dli_saddr == target)
        info->dli_saddr = (void *)address;
    return found;
}

EXPORT int dladdr(const void *address, Dl_info *info)
{
    return dladdr1(address, info, NULL, 0);
}
