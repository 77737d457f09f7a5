#include "preload/hook/inside/jump.h"

#include <sys/single_threaded.h>

#include "preload/hook/modules/patch.h"
#include "preload/sys/attachment.h"

enum { WORD_BYTES = sizeof(void *), LINE_BYTES = 64 };

/* The words that hold a jump. One is written at once, so that no thread can see half of it. */
struct span {
    uintptr_t start;
    size_t words;
};

static struct span span_of(uintptr_t place)
{
    if (place % WORD_BYTES + arch_jump_bytes <= WORD_BYTES)
        return (struct span){place & -WORD_BYTES, 1};
    if (place % LINE_BYTES + WORD_BYTES <= LINE_BYTES)
        return (struct span){place, 1};
    return (struct span){place & -WORD_BYTES, 2};
}

static bool is_plain_code(const struct module *module, uintptr_t address)
{
    const ElfW(Phdr) *end = module->segments + module->segment_count;
    for (const ElfW(Phdr) *at = module->segments; at < end; at++)
        if (at->p_type == PT_LOAD && address - module->symbols.bias - at->p_vaddr < at->p_filesz)
            return at->p_flags == (PF_R | PF_X);
    return false;
}

const char *jump_obstacle(const struct module *module, const struct plan_function *function,
                          bool has_run)
{
    uintptr_t start = module->symbols.bias + function->address, place = start + function->steps[0];
    struct span span = span_of(place);
    if (!is_plain_code(module, start) || !is_plain_code(module, span.start) ||
        !is_plain_code(module, start + function->checked_bytes - 1))
        return "left alone: it is not in a segment of plain, read-only code";
    if (memcmp((void *)start, function->original, function->checked_bytes) != 0)
        return "left alone: its first bytes differ from the file's, as under a breakpoint";
    bool has_company = has_run && !__libc_single_threaded;
    bool is_stopped_in_it = has_run && attachment.stopped_at - place - 1 < arch_jump_bytes - 1;
    /* An attachment takes its jumps back while the program runs. */
    if (((has_company || is_stopped_in_it) && function->replaces_several) ||
        ((has_company || attachment.number) && span.words > 1))
        return "left alone: a thread could be amid the instructions that a jump would replace; "
               "'cprof run' changes them before the program starts";
    return NULL;
}

bool jump_write(const struct module *module, const struct moved_entry *entry)
{
    uintptr_t place = entry->origin + entry->steps[0];
    struct span span = span_of(place);
    char *at = (char *)span.start;
    const void *before[2], *after[2];
    memcpy(before, at, span.words * WORD_BYTES);
    memcpy(after, at, span.words * WORD_BYTES);
    arch_write_jump((uint8_t *)after + (place - span.start), place, (uintptr_t)entry->code);
    if (!patch_bytes(module, at, after[0]))
        return false;
    bool is_whole = span.words == 1 || patch_bytes(module, at + WORD_BYTES, after[1]);
    if (!is_whole)
        patch_bytes(module, at, before[0]);
    __builtin___clear_cache(at, at + span.words * WORD_BYTES);
    return is_whole;
}
