/* The file is read rather than mapped: a build that truncates it must not raise SIGBUS here. */
#include "common/query/symbol_table.h"

#include <elf.h>
#include <fcntl.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>

#include "common/base/amounts.h"
#include "common/base/kernel.h"
#include "common/query/names.h"

enum { SYMBOLS_AT_ONCE = 512, LONGEST_SYMBOL = 1024, MOST_TABLE_BYTES = 64 << 20 };
enum { SECTIONS_AT_ONCE = 48, LEAST_SKETCHED_PARTS = 16, SKETCH_BITS = 4096, STRETCH_BYTES = 2048 };

struct elf {
    long file;
    Elf64_Ehdr header;
    size_t first_section, section_count; /* of those in `sections` */
    Elf64_Shdr sections[SECTIONS_AT_ONCE];
};

/* Symbols are in no order. This has a bit for each stretch of addresses that one part of a table
 * has a symbol in, so that a later search need not read most parts again. */
struct sketch {
    uint64_t bits[SKETCH_BITS / 64];
};

/* Returns the number of bytes read. */
static size_t read_at(const struct elf *elf, void *into, size_t size, uint64_t offset)
{
    long result = KERNEL(pread64, elf->file, into, size, offset);
    return result > 0 ? (size_t)result : 0;
}

/* Headers are read a few at a time. False past the last. */
static bool read_section(struct elf *elf, size_t index, Elf64_Shdr *section)
{
    if (index >= elf->header.e_shnum)
        return false;
    if (index - elf->first_section >= elf->section_count) {
        elf->first_section = index - index % SECTIONS_AT_ONCE;
        elf->section_count = read_at(elf, elf->sections, sizeof elf->sections,
                                     elf->header.e_shoff + elf->first_section * sizeof *section) /
                             sizeof *section;
    }
    if (index - elf->first_section >= elf->section_count)
        return false;
    *section = elf->sections[index - elf->first_section];
    return true;
}

static bool has_build_id(struct elf *elf, const struct module *module)
{
    Elf64_Shdr section = {0};
    for (size_t i = 0; read_section(elf, i, &section); i++) {
        struct {
            Elf64_Nhdr header;
            char owner[4];
            uint8_t id[sizeof module->build_id];
        } note = {0};
        if (section.sh_type == SHT_NOTE && read_at(elf, &note, sizeof note, section.sh_offset) &&
            note.header.n_type == NT_GNU_BUILD_ID && !memcmp(note.owner, "GNU", 4))
            return !memcmp(note.id, module->build_id, module->build_id_size);
    }
    return false;
}

static bool is_unchanged(struct elf *elf, const struct stat *status, const struct module *module)
{
    return module->build_id_size ? has_build_id(elf, module) : module_has_status(module, status);
}

static bool is_defined(const Elf64_Sym *symbol)
{
    return symbol->st_shndx != SHN_UNDEF && ELF64_ST_TYPE(symbol->st_info) != STT_TLS;
}

static void fill_sketch(struct sketch *sketch, const Elf64_Sym *symbols, size_t count)
{
    for (const Elf64_Sym *symbol = symbols; symbol < symbols + count; symbol++) {
        if (!symbol->st_size || !is_defined(symbol))
            continue;
        uint64_t first = symbol->st_value / STRETCH_BYTES;
        uint64_t more = (symbol->st_value + symbol->st_size - 1) / STRETCH_BYTES - first;
        for (uint64_t i = 0; i <= more && i < SKETCH_BITS; i++)
            sketch->bits[(first + i) % SKETCH_BITS / 64] |= (uint64_t)1 << (first + i) % 64;
    }
}

static bool may_cover(const struct sketch *sketch, uint64_t address)
{
    uint64_t stretch = address / STRETCH_BYTES;
    return sketch->bits[stretch % SKETCH_BITS / 64] >> stretch % 64 & 1;
}

/* `sketches` has one for each part of the table that has been read, if the table is large. */
static bool find_in(const struct elf *elf, const Elf64_Shdr *table, struct list *sketches,
                    struct pool *pool, uint64_t address, Elf64_Sym *found)
{
    Elf64_Sym symbols[SYMBOLS_AT_ONCE] = {0};
    bool is_large = table->sh_size >= LEAST_SKETCHED_PARTS * sizeof symbols;
    for (uint64_t part = 0, at; (at = part * sizeof symbols) < table->sh_size; part++) {
        if (part < sketches->count && !may_cover(sketches->items[part], address))
            continue;
        size_t size = least_of(table->sh_size - at, sizeof symbols), count = size / sizeof *symbols;
        if (read_at(elf, symbols, size, table->sh_offset + at) != size)
            return false;
        struct sketch *sketch = is_large && part == sketches->count
                                    ? list_add_new(sketches, pool, sizeof *sketch)
                                    : NULL;
        if (sketch)
            fill_sketch(sketch, symbols, count);
        for (const Elf64_Sym *symbol = symbols; symbol < symbols + count; symbol++) {
            if (address - symbol->st_value < symbol->st_size && is_defined(symbol)) {
                *found = *symbol;
                return true;
            }
        }
    }
    return false;
}

static void name_place(struct elf *elf, struct names *names, struct place *place)
{
    struct module *module = place->module;
    /* A file has at most one table of each kind. */
    struct list *sketches = module->symbols =
        module->symbols ?: pool_take(names->pool, 2 * sizeof *sketches);
    /* A return address may already belong to the next function. */
    uint64_t address = place->address - !place->is_data;
    Elf64_Shdr table = {0}, strings = {0};
    for (size_t i = 0; sketches && !place->name && read_section(elf, i, &table); i++) {
        Elf64_Sym symbol;
        if ((table.sh_type != SHT_SYMTAB && table.sh_type != SHT_DYNSYM) ||
            !find_in(elf, &table, &sketches[table.sh_type == SHT_SYMTAB], names->pool, address,
                     &symbol) ||
            !read_section(elf, table.sh_link, &strings))
            continue;
        char name[LONGEST_SYMBOL] = "";
        read_at(elf, name, sizeof name - 1, strings.sh_offset + symbol.st_name);
        if (name[0])
            names_set_symbol(names, place, name, address - symbol.st_value);
    }
}

void symbol_table_resolve(struct names *names, struct place *place)
{
    if (!place->module)
        return;
    const char *path = place->module->path;
    struct stat status = {0};
    if (KERNEL(newfstatat, AT_FDCWD, path, &status, 0) || !S_ISREG(status.st_mode))
        return;
    struct elf elf = {.file = KERNEL(openat, AT_FDCWD, path, O_RDONLY | O_NONBLOCK | O_CLOEXEC)};
    if (elf.file < 0)
        return;
    read_at(&elf, &elf.header, sizeof elf.header, 0);
    if (is_unchanged(&elf, &status, place->module))
        name_place(&elf, names, place);
    KERNEL(close, elf.file);
}

/* Pages of its own with a section's bytes and a NUL after them, or NULL. */
static char *load_section(const struct elf *elf, const Elf64_Shdr *section)
{
    if (section->sh_size > MOST_TABLE_BYTES)
        return NULL;
    long start = KERNEL(mmap, 0, section->sh_size + 1, PROT_READ | PROT_WRITE,
                        MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (kernel_failed(start))
        return NULL;
    read_at(elf, (char *)start, section->sh_size, section->sh_offset);
    return (char *)start;
}

static bool any_in(const struct elf *elf, const Elf64_Shdr *table, const Elf64_Shdr *strings,
                   symbol_test *test, void *context)
{
    const Elf64_Sym *symbols = (const Elf64_Sym *)load_section(elf, table);
    char *names = load_section(elf, strings);
    bool found = false;
    for (size_t i = 0; symbols && names && !found && i < table->sh_size / sizeof *symbols; i++)
        found = ELF64_ST_TYPE(symbols[i].st_info) == STT_FUNC && symbols[i].st_shndx != SHN_UNDEF &&
                symbols[i].st_name < strings->sh_size && test(names + symbols[i].st_name, context);
    if (symbols)
        KERNEL(munmap, symbols, table->sh_size + 1);
    if (names)
        KERNEL(munmap, names, strings->sh_size + 1);
    return found;
}

bool symbol_table_any_function(const char *path, symbol_test *test, void *context)
{
    struct elf elf = {.file = KERNEL(openat, AT_FDCWD, path, O_RDONLY | O_NONBLOCK | O_CLOEXEC)};
    if (elf.file < 0)
        return false;
    read_at(&elf, &elf.header, sizeof elf.header, 0);
    Elf64_Shdr table = {0}, strings = {0};
    for (size_t i = elf.header.e_shnum; table.sh_type != SHT_SYMTAB && i--;)
        read_section(&elf, i, &table);
    bool found = table.sh_type == SHT_SYMTAB && read_section(&elf, table.sh_link, &strings) &&
                 any_in(&elf, &table, &strings, test, context);
    KERNEL(close, elf.file);
    return found;
}
