#include "preload/through/function_marks.h"

#include <elf.h>
#include <fcntl.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/single_threaded.h>
#include <sys/stat.h>

#include "common/base/amounts.h"
#include "common/base/kernel.h"
#include "common/base/nanoseconds.h"
#include "common/format/cost.h"
#include "common/format/library_code.h"
#include "common/settings/wrapper_names.h"
#include "preload/arch/arch.h"
#include "preload/profile/run_settings.h"
#include "preload/sys/arena.h"
#include "preload/thread/check_time.h"
#include "preload/thread/descriptor_turns.h"

/* The headers and the build id lie in these first bytes. */
enum { IDENTIFYING_BYTES = 1024, MOST_CODE_BYTES = 1 << 30, DEMANGLER_STACK_BYTES = 320 << 10 };

/* A part of the file, mapped only while it is read. */
struct view {
    long start;
    size_t bytes;
};

struct reading {
    struct function_marks *marks;
    const char *path;
    const void *loaded;
    long file;
    uint64_t file_bytes;
    Elf64_Shdr table, strings;
    const Elf64_Sym *symbols;
    const char *names;
    struct view table_view, strings_view;
    const char *wrappers; /* patterns */
};

static const void *view_open(struct view *view, const struct reading *reading, uint64_t offset,
                             uint64_t size)
{
    if (!size || offset > reading->file_bytes || size > reading->file_bytes - offset)
        return NULL;
    uint64_t lead = offset % ARCH_LARGEST_PAGE;
    view->bytes = lead + size;
    view->start = KERNEL(mmap, 0, view->bytes, PROT_READ, MAP_PRIVATE | MAP_POPULATE, reading->file,
                         offset - lead);
    return view->start > 0 ? (const char *)view->start + lead : NULL;
}

static void view_close(const struct view *view)
{
    if (view->start > 0)
        KERNEL(munmap, view->start, view->bytes);
}

/* Finds the fullest symbol table, and the range of the code. */
static bool find_sections(struct reading *reading, const Elf64_Ehdr *header)
{
    enum { MOST_SECTIONS = 256 };
    Elf64_Shdr sections[MOST_SECTIONS];
    size_t count = header->e_shnum < MOST_SECTIONS ? header->e_shnum : MOST_SECTIONS;
    long size = (long)(count * sizeof *sections);
    if (KERNEL(pread64, reading->file, sections, size, header->e_shoff) != size)
        return false;
    uint64_t start = UINT64_MAX, end = 0;
    for (const Elf64_Shdr *section = sections; section < sections + count; section++) {
        /* NOLINTNEXTLINE: the analyser cannot see that the kernel has filled the array */
        if (section->sh_flags & SHF_EXECINSTR) {
            start = section->sh_addr < start ? section->sh_addr : start;
            end = section->sh_addr + section->sh_size > end ? section->sh_addr + section->sh_size
                                                            : end;
        }
        if (section->sh_type == SHT_SYMTAB ||
            (section->sh_type == SHT_DYNSYM && !reading->table.sh_size))
            reading->table = *section;
    }
    if (!reading->table.sh_size || reading->table.sh_link >= count || start >= end ||
        end - start > MOST_CODE_BYTES || reading->table.sh_offset % _Alignof(Elf64_Sym))
        return false;
    reading->strings = sections[reading->table.sh_link];
    *reading->marks = (struct function_marks){.start = start, .bytes = end - start};
    return true;
}

static void mark(struct function_marks *marks, const Elf64_Sym *symbol)
{
    uint64_t offset = symbol->st_value - marks->start;
    if (offset >= marks->bytes || symbol->st_size > marks->bytes - offset)
        return;
    size_t count = function_marks_stretch_count(marks);
    if (!arena_once(&marks->stretches, count * sizeof *marks->stretches))
        return;
    uint64_t bit = (offset + FUNCTION_MARK_BYTES - 1) / FUNCTION_MARK_BYTES;
    uint64_t end = (offset + symbol->st_size + FUNCTION_MARK_BYTES - 1) / FUNCTION_MARK_BYTES;
    while (bit < end) {
        uint8_t *bits =
            arena_once(&marks->stretches[bit / FUNCTION_STRETCH_BITS], FUNCTION_STRETCH_BITS / 8);
        uint64_t run = 8 - bit % 8 < end - bit ? 8 - bit % 8 : end - bit;
        if (bits)
            bits[bit % FUNCTION_STRETCH_BITS / 8] |= (uint8_t)(((1U << run) - 1) << bit % 8);
        bit += run;
    }
}

static void mark_all(void *context)
{
    enum { SYMBOLS_AHEAD = 16 };
    const struct reading *reading = context;
    const Elf64_Sym *end = reading->symbols + reading->table.sh_size / sizeof *end;
    for (const Elf64_Sym *symbol = reading->symbols; symbol < end; symbol++) {
        /* The names are in no order. A prefetch of any address is harmless. */
        if (end - symbol > SYMBOLS_AHEAD)
            __builtin_prefetch(reading->names + symbol[SYMBOLS_AHEAD].st_name);
        if (ELF64_ST_TYPE(symbol->st_info) != STT_FUNC || symbol->st_shndx == SHN_UNDEF ||
            symbol->st_name >= reading->strings.sh_size)
            continue;
        const char *name = reading->names + symbol->st_name;
        if (library_code_is_symbol(name) ||
            (*reading->wrappers && wrapper_names_match_symbol(reading->wrappers, name)))
            mark(reading->marks, symbol);
    }
}

static void mark_all_saving_vectors(void *context)
{
    arch_call_saving_vectors(mark_all, context);
}

/* The user's patterns need the demangler, and that a large stack. */
static void mark_functions(struct reading *reading)
{
    char *stack = *run_settings.through ? arena_map(DEMANGLER_STACK_BYTES) : NULL;
    reading->wrappers = stack ? run_settings.through : "";
    if (!stack) {
        mark_all(reading);
        return;
    }
    arch_call_on_stack(mark_all_saving_vectors, reading, stack + DEMANGLER_STACK_BYTES);
    KERNEL(munmap, stack, DEMANGLER_STACK_BYTES);
}

static void view_file(struct reading *reading)
{
    struct stat status = {0};
    union {
        Elf64_Ehdr header;
        char bytes[IDENTIFYING_BYTES];
    } first = {0};
    if (KERNEL(pread64, reading->file, &first, sizeof first, 0) != sizeof first ||
        memcmp(first.bytes, reading->loaded, sizeof first) != 0 ||
        !find_sections(reading, &first.header) || KERNEL(fstat, reading->file, &status))
        return;
    reading->file_bytes = (uint64_t)status.st_size;
    reading->symbols =
        view_open(&reading->table_view, reading, reading->table.sh_offset, reading->table.sh_size);
    reading->names = view_open(&reading->strings_view, reading, reading->strings.sh_offset,
                               reading->strings.sh_size);
}

static void open_and_view(void *context)
{
    struct reading *reading = context;
    reading->file =
        KERNEL(openat, AT_FDCWD, reading->path, O_RDONLY | O_NONBLOCK | O_CLOEXEC | O_NOCTTY);
    if (reading->file >= 0) {
        view_file(reading);
        KERNEL(close, reading->file);
    }
}

bool function_marks_read(struct function_marks *marks, const char *path, const void *loaded)
{
    struct reading reading = {.marks = marks, .path = path, .loaded = loaded};
    uint64_t start_ns = nanoseconds_from_kernel(CLOCK_THREAD_CPUTIME_ID);
    /* A module is read only once, so it is read even if the turn never comes. */
    if (__libc_single_threaded || !descriptor_turn_run(open_and_view, &reading))
        open_and_view(&reading);
    bool is_read = reading.symbols && reading.names && !reading.names[reading.strings.sh_size - 1];
    if (is_read)
        mark_functions(&reading);
    view_close(&reading.table_view);
    view_close(&reading.strings_view);
    if (!marks->stretches)
        marks->bytes = 0;
    check_time_add(PROFILE_SECTION_CHECKS,
                   excess_of(nanoseconds_from_kernel(CLOCK_THREAD_CPUTIME_ID), start_ns));
    return is_read;
}
