#include "preload/hook/modules/patch.h"

#include <sys/mman.h>
#include <unistd.h>

#include "common/base/kernel.h"

/* Pages that are writable for now. */
struct window {
    uintptr_t start, bytes;
    int protection;
};

/* Hooking a slot may write to the relocated data and to a relocation. */
static struct window relro_window, page_window;

static void close_window(struct window *window)
{
    if (window->bytes)
        KERNEL(mprotect, window->start, window->bytes, window->protection);
    window->bytes = 0;
}

static bool open_window(struct window *window, struct window wanted)
{
    if (window->bytes && window->start == wanted.start)
        return true;
    close_window(window);
    if (KERNEL(mprotect, wanted.start, wanted.bytes, wanted.protection | PROT_WRITE))
        return false;
    *window = wanted;
    return true;
}

static bool make_writable(const struct module *module, uintptr_t address)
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
        if (segment->p_type == PT_GNU_RELRO && start <= address && address < end)
            return open_window(&relro_window, (struct window){start, end - start, PROT_READ});
    }
    int protection = PROT_READ | (flags & PF_X ? PROT_EXEC : 0);
    return flags & PF_W || open_window(&page_window, (struct window){address & -page_bytes,
                                                                     page_bytes, protection});
}

bool patch_word(const struct module *module, void *word, const void *value)
{
    if ((uintptr_t)word % sizeof value || !make_writable(module, (uintptr_t)word))
        return false;
    /* Pairs with the program's load of the slot: a thunk that can be reached has its hook. */
    __atomic_store_n((const void **)word, value, __ATOMIC_RELEASE);
    return true;
}

void patch_finish(void)
{
    close_window(&relro_window);
    close_window(&page_window);
}
