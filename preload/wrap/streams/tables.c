#include "preload/wrap/streams/tables.h"

#include <dlfcn.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include "common/base/kernel.h"
#include "preload/sys/attachment.h"
#include "preload/sys/elf.h"

/* The layout is part of glibc's ABI. Its tables lie side by side, and there are 21 at most. */
enum { TABLE_WORDS = 21, SET_BUFFER_ENTRY = 11, FIRST_ENTRY = 14, MOST_TABLES = 24 };

struct stream_tables stream_tables;
/* A thread may come back for the rest of its write during a later attachment. */
LASTING ssize_t (*stream_libc_write)(int descriptor, const void *bytes, size_t size);

struct span {
    uintptr_t start, end;
};

/* Where the tables may be, and the pages that the loader has made read-only. */
struct surroundings {
    struct span search, protected;
};

static struct {
    struct surroundings around;
    stream_function *with[STREAM_ENTRIES];
} replaced;

static bool holds(struct span span, uintptr_t address)
{
    return span.start <= address && address < span.end;
}

static struct surroundings surroundings_of(const struct dl_find_object *libc, uintptr_t table)
{
    const ElfW(Ehdr) *header = libc->dlfo_map_start;
    const ElfW(Phdr) *segments = (const ElfW(Phdr) *)((const char *)header + header->e_phoff);
    uintptr_t page_bytes = (uintptr_t)getpagesize(),
              reach = MOST_TABLES * TABLE_WORDS * sizeof table;
    struct surroundings found = {0};
    for (const ElfW(Phdr) *segment = segments; segment < segments + header->e_phnum; segment++) {
        uintptr_t start = libc->dlfo_link_map->l_addr + segment->p_vaddr;
        uintptr_t end = start + segment->p_memsz;
        if (segment->p_type == PT_GNU_RELRO) /* the loader rounds both ends down */
            found.protected = (struct span){start & -page_bytes, end & -page_bytes};
        else if (segment->p_type == PT_LOAD && segment->p_flags & PF_W &&
                 holds((struct span){start, end}, table))
            found.search = (struct span){table - start > reach ? table - reach : start,
                                         end - table > reach ? table + reach : end};
    }
    return found;
}

static stream_function **entry_in(stream_function **entries, enum stream_entry entry)
{
    return entry == STREAM_SET_BUFFER ? entries - FIRST_ENTRY + SET_BUFFER_ENTRY : entries + entry;
}

/* Most tables have no symbol, so they are known by their first two entries. */
static void replace_within(struct span span, stream_function *const with[STREAM_ENTRIES])
{
    stream_function *const *real = stream_tables.real, *read = real[STREAM_READ];
    stream_function **last = (stream_function **)span.end - STREAM_ENTRIES;
    for (stream_function **entries = (stream_function **)(span.start & -sizeof read) + FIRST_ENTRY;
         entries <= last; entries++) {
        if (LIKELY(*entries != read) || entries[STREAM_WRITE] != real[STREAM_WRITE])
            continue;
        /* Pairs with libc's load: stream_tables is filled in. */
        for (int i = 0; i < STREAM_ENTRIES; i++)
            if (*entry_in(entries, i) == real[i])
                __atomic_store_n(entry_in(entries, i), with[i], __ATOMIC_RELEASE);
    }
}

const char *stream_tables_replace(stream_function *const with[STREAM_ENTRIES])
{
    stream_function **table = elf_in_libc("_IO_file_jumps", NULL);
    struct dl_find_object libc;
    if (!table || _dl_find_object(table, &libc))
        return "libc's stream tables were not found";
    stream_function **entries = table + FIRST_ENTRY;
    struct surroundings around = surroundings_of(&libc, (uintptr_t)table);
    stream_libc_write = elf_in_libc("write", NULL);
    if (!around.search.end || !stream_libc_write ||
        entries[STREAM_READ] != elf_in_libc("_IO_file_read", NULL) ||
        entries[STREAM_WRITE] != elf_in_libc("_IO_file_write", NULL))
        return "libc's stream tables are not as cprof knows them";
    for (int i = 0; i < STREAM_ENTRIES; i++)
        stream_tables.real[i] = *entry_in(entries, i);

    uintptr_t start = around.protected.start, bytes = around.protected.end - start;
    /* Both of our processors can read what they can write. Asking for that too would merge these
     * pages with the next mapping, and cost a split afterwards. */
    if (bytes && KERNEL(mprotect, start, bytes, PROT_WRITE))
        return "libc's stream tables cannot be made writable";
    replace_within(around.search, with);
    replaced.around = around;
    memcpy(replaced.with, with, sizeof replaced.with);
    stream_tables.are_replaced = true;
    if (bytes)
        KERNEL(mprotect, start, bytes, PROT_READ);
    return NULL;
}

void stream_tables_restore(void)
{
    struct span search = replaced.around.search, pages = replaced.around.protected;
    uintptr_t bytes = pages.end - pages.start;
    if (bytes && KERNEL(mprotect, pages.start, bytes, PROT_READ | PROT_WRITE))
        return;
    for (stream_function **word = (stream_function **)(search.start & -sizeof *word);
         (uintptr_t)(word + 1) <= search.end; word++)
        for (int i = 0; i < STREAM_ENTRIES; i++)
            if (*word == replaced.with[i])
                __atomic_store_n(word, stream_tables.real[i], __ATOMIC_RELAXED);
    if (bytes)
        KERNEL(mprotect, pages.start, bytes, PROT_READ);
}
