#include "preload/hook/late/slot_copies.h"

#include <string.h>
#include <sys/mman.h>

#include "common/base/kernel.h"
#include "preload/arch/slot_calls.h"
#include "preload/hook/inside/nearby.h"
#include "preload/hook/modules/patch.h"
#include "preload/sys/mapped_list.h"

enum { WORD_BYTES = sizeof(void *), LINE_BYTES = 64 };

/* Laid out as the current module's GOT, with NULL for the slots that are left alone. */
static const void **copies;

static const void **copy_of(const struct module *module, uintptr_t slot)
{
    uintptr_t offset = slot - module->marks.got;
    return offset < module->marks.got_bytes && offset % WORD_BYTES == 0
               ? &copies[offset / WORD_BYTES]
               : NULL;
}

void slot_copies_add(const struct module *module, void *const *slot, const void *target)
{
    const struct code_marks *marks = &module->marks;
    if (!copies && (copies = nearby_map(module, marks->code, marks->code + marks->code_bytes,
                                        marks->got_bytes)))
        mapped_list_add((uintptr_t)copies, marks->got_bytes);
    const void **copy = copies ? copy_of(module, (uintptr_t)slot) : NULL;
    if (copy)
        *copy = target;
}

/* Only the distance changes, by one store within a cache line: a thread that is about to make the
 * call goes through the slot or the copy. Returns false if the system forbids changing code. */
static bool aim(const struct module *module, struct slot_call call, const void **copy)
{
    int32_t distance;
    uintptr_t at = (uintptr_t)call.distance, line_end = (at | (LINE_BYTES - 1)) + 1;
    memcpy(&distance, call.distance, sizeof distance);
    if (at + sizeof distance > line_end ||
        __builtin_add_overflow(distance, (intptr_t)((uintptr_t)copy - call.slot), &distance))
        return true;
    char *word = (char *)(at + WORD_BYTES <= line_end ? at : line_end - WORD_BYTES);
    const void *value;
    memcpy(&value, word, WORD_BYTES);
    memcpy((char *)&value + (at - (uintptr_t)word), &distance, sizeof distance);
    return patch_bytes(module, word, value);
}

static void aim_all(const struct module *module, const uint8_t *code, const uint8_t *end)
{
    for (struct slot_call call; (call = arch_next_slot_call(code, end)).distance;) {
        const void **copy = copy_of(module, call.slot);
        if (copy && *copy && !aim(module, call, copy))
            return;
        code = call.distance;
    }
}

void slot_copies_apply(const struct module *module)
{
    if (!copies)
        return;
    KERNEL(mprotect, copies, module->marks.got_bytes, PROT_READ);
    const ElfW(Phdr) *end = module->segments + module->segment_count;
    for (const ElfW(Phdr) *at = module->segments; at < end; at++) {
        const uint8_t *code = (const uint8_t *)(module->symbols.bias + at->p_vaddr);
        if (at->p_type == PT_LOAD && at->p_flags == (PF_R | PF_X))
            aim_all(module, code, code + at->p_filesz);
    }
    copies = NULL;
}
