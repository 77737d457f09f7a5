#include "preload/hook/modules/patch.h"

#include <sys/mman.h>
#include <unistd.h>

#include "common/base/kernel.h"
#include "preload/sys/attachment.h"

/* Writable for now. Hooking a slot may write to the relocated data and to a relocation. */
static struct window relro_window, page_window;
static bool holds_journal;

static void close_window(struct window *window)
{
    if (window->bytes)
        KERNEL(mprotect, window->start, window->bytes, window->protection);
    window->bytes = 0;
}

static bool open_window(struct window *window, struct window wanted)
{
    if (!wanted.bytes || (window->bytes && window->start == wanted.start))
        return true;
    close_window(window);
    if (KERNEL(mprotect, wanted.start, wanted.bytes, wanted.protection | PROT_WRITE))
        return false;
    *window = wanted;
    return true;
}

static struct window window_for(const struct module *module, uintptr_t address, bool *is_relro)
{
    uintptr_t page_bytes = (uintptr_t)getpagesize();
    unsigned flags = 0;
    for (unsigned i = 0; i < module->segment_count; i++) {
        const ElfW(Phdr) *segment = &module->segments[i];
        uintptr_t start = module->symbols.bias + segment->p_vaddr, end = start + segment->p_memsz;
        if (segment->p_type == PT_LOAD && start <= address && address < end)
            flags = segment->p_flags;
        /* The loader rounds both ends down. */
        start &= -page_bytes;
        end &= -page_bytes;
        if ((*is_relro = segment->p_type == PT_GNU_RELRO && start <= address && address < end))
            return (struct window){start, end - start, PROT_READ};
    }
    int protection = PROT_READ | (flags & PF_X ? PROT_EXEC : 0);
    return (struct window){address & -page_bytes, flags & PF_W ? 0 : page_bytes, protection};
}

static bool add_to_journal(struct journal_entry entry)
{
    if (!holds_journal)
        journal_lock();
    holds_journal = true;
    return journal_add(entry);
}

bool patch_bytes(const struct module *module, void *word, const void *value)
{
    bool is_relro = false;
    struct window window = window_for(module, (uintptr_t)word, &is_relro);
    if ((attachment.number && !add_to_journal((struct journal_entry){word, *(void **)word, value,
                                                                     module->map, window})) ||
        !open_window(is_relro ? &relro_window : &page_window, window))
        return false;
    /* Pairs with the program's load of the slot: a thunk that can be reached has its hook. */
    __atomic_store_n((const void **)word, value, __ATOMIC_RELEASE);
    return true;
}

bool patch_word(const struct module *module, void *word, const void *value)
{
    return (uintptr_t)word % sizeof value == 0 && patch_bytes(module, word, value);
}

void patch_finish(void)
{
    /* Without the lock, the windows may be those of a thread that is undoing. */
    if (attachment.number && !holds_journal)
        return;
    close_window(&relro_window);
    close_window(&page_window);
    if (holds_journal)
        journal_unlock();
    holds_journal = false;
}

static void undo(const struct journal_entry *entry)
{
    if (open_window(&page_window, entry->window))
        __atomic_store_n(entry->word, entry->before, __ATOMIC_RELAXED);
}

void patch_undo_all(void)
{
    journal_undo(undo);
    close_window(&page_window);
}
