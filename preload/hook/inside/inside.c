#include "preload/hook/inside/inside.h"

#include "preload/hook/inside/apply.h"
#include "preload/hook/modules/patch.h"
#include "preload/profile/gap.h"
#include "preload/profile/log.h"
#include "preload/profile/run_settings.h"
#include "preload/sys/arena.h"
#include "preload/unwind/moved_code.h"

/* NULL unless there is a planner. */
static const char *folder;

void inside_start(void)
{
    if (!*run_settings.inside)
        return;
    const char *path = run_settings.plans;
    if (!path || *path != '/' || !(folder = arena_copy(path, strlen(path))))
        gap_note(GAP_UNTRACED_CALLS, "CPROF_INSIDE",
                 "the library cannot plan changes to code by itself; use 'cprof run --inside'");
}

static int find_object(void *address, struct dl_find_object *found)
{
    if (!moved_code_holds((uintptr_t)address))
        return _dl_find_object(address, found);
    const struct moved_entry *entry = moved_entry_around((uintptr_t)address);
    int result = _dl_find_object((void *)entry->origin, found);
    found->dlfo_eh_frame = (void *)moved_unwind_index;
    return result;
}

/* libgcc's unwinder asks the loader where the rules for an address are, so it is sent to us. */
static void teach_unwinder(const struct module *module, struct relocations relocations)
{
    for (const ElfW(Rela) *at = relocations.first; at < relocations.end; at++) {
        unsigned type = ELF64_R_TYPE(at->r_info);
        const ElfW(Sym) *symbol = &module->symbols.table[ELF64_R_SYM(at->r_info)];
        if ((type == RELOCATION_CALL || type == RELOCATION_GOT) &&
            !strcmp(module->symbols.strings + symbol->st_name, "_dl_find_object"))
            patch_word(module, (void *)(module->symbols.bias + at->r_offset), find_object);
    }
}

static void take_note(const struct plan *plan, const struct plan_note *note)
{
    const char *subject = plan_string(plan, note->subject);
    const char *detail = plan_string(plan, note->detail);
    if (note->kind == NOTE_MATCHED)
        gap_close(GAP_UNMATCHED_PATTERN, subject);
    else if (note->kind == NOTE_UNTRACED)
        gap_note(GAP_UNTRACED_CALLS, subject, detail);
    else if (note->kind == NOTE_NEARLY_MATCHED ||
             gap_note(GAP_UNMATCHED_PATTERN, subject, NULL) == 1)
        gap_note(GAP_UNMATCHED_PATTERN, subject, detail);
}

static const char *follow_plan(struct module *module, const struct plan *plan, bool in_time)
{
    for (uint32_t i = 0; i < plan->header->notes; i++)
        take_note(plan, &plan->notes[i]);
    if (!plan->header->functions)
        return NULL;
    const char *problem = apply_plan(module, plan, !in_time);
    if (module->moved)
        log_line(LOG_SETUP, "timing %zu functions inside %s", module->moved->count, module->name);
    return problem;
}

static void time_inside(struct module *module, bool in_time)
{
    struct plan plan;
    const char *problem = fetch_plan(&plan, folder, module);
    if (!problem) {
        problem = follow_plan(module, &plan, in_time);
        fetch_release(&plan);
    }
    if (problem) {
        TEXT_LOCAL(subject, 320);
        text_format(&subject, "functions in %s", module->name);
        gap_note(GAP_UNTRACED_CALLS, subject.bytes, problem);
    }
}

void inside_apply_fresh(bool in_time)
{
    if (!folder)
        return;
    for (struct module *module = modules; module; module = module->next)
        if (module->fresh && module != module_self)
            time_inside(module, in_time);
    for (struct module *module = modules; module; module = module->next) {
        if (module->fresh && module != module_self) {
            teach_unwinder(module, module->calls);
            teach_unwinder(module, module->symbolic);
        }
    }
}
