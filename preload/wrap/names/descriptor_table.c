#include "preload/wrap/names/descriptor_table.h"

#include "preload/profile/mapping.h"

struct descriptor descriptor_first_entries[FIRST_DESCRIPTORS], **descriptor_chunks;
unsigned descriptor_end;
uint16_t descriptor_forks;
uint64_t descriptor_replacements;
bool descriptor_was_reopened;

file_name descriptor_catch_up(int descriptor, struct descriptor *entry)
{
    uint32_t now = __atomic_load_n(&renames_count, __ATOMIC_RELAXED);
    file_name name = __atomic_load_n(&entry->name, __ATOMIC_RELAXED);
    if (renames_have_moved(descriptor, name, entry->renames, now))
        __atomic_store_n(&entry->name, name = 0, __ATOMIC_RELAXED);
    __atomic_store_n(&entry->renames, now, __ATOMIC_RELAXED);
    return name;
}

struct descriptor descriptor_load(int descriptor)
{
    struct descriptor *entry = descriptor_entry(descriptor, false);
    if (!entry)
        return (struct descriptor){0};
    return (struct descriptor){descriptor_current_name(descriptor, entry),
                               .identity = __atomic_load_n(&entry->identity, __ATOMIC_RELAXED),
                               .changes = __atomic_load_n(&entry->changes, __ATOMIC_RELAXED),
                               .life = SHARED(entry->life)};
}

void descriptor_store(int descriptor, struct descriptor value)
{
    struct descriptor *entry = descriptor_entry(descriptor, value.name != 0);
    if (!entry)
        return;
    __atomic_store_n(&entry->renames, renames_count, __ATOMIC_RELAXED);
    __atomic_store_n(&entry->changes, value.changes, __ATOMIC_RELAXED);
    __atomic_store_n(&entry->identity, value.identity, __ATOMIC_RELAXED);
    __atomic_store_n(&entry->name, value.name, __ATOMIC_RELAXED);
    unsigned seen = __atomic_load_n(&descriptor_end, __ATOMIC_RELAXED);
    while (descriptor >= (int)seen &&
           !__atomic_compare_exchange_n(&descriptor_end, &seen, descriptor + 1, true,
                                        __ATOMIC_RELAXED, __ATOMIC_RELAXED)) {
    }
}
